"""Prices assets by a model, and judges them against limits."""
