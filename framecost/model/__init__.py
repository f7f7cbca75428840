"""Turns blocks from many captures into a `CostModel`, and owns every choice that needs a fit."""
