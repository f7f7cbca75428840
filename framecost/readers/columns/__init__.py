"""Decides what each column of a table is, from its name, its values and the options."""
