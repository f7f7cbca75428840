"""Compares builds, and follows their costs from night to night."""
