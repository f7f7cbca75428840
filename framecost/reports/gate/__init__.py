"""Comparisons and histories, as text, tables and pages."""
