"""Turns results into terminal text, plots, pages and tables. Computes no statistics."""
