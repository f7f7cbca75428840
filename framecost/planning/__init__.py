"""Turns models into budgets, comparisons, histories and the next experiment."""
