"""Turns the reductions of captures into a `CostModel`, and makes every choice that needs a fit."""
