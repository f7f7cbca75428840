"""Designs experiments: which counts to record, in what order and for how long."""
