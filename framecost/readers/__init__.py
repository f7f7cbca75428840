"""Turns files and DataFrames into captures.

`sources` finds the files. `registry` has one of the `formats` load each as a `Table`, with the help
of `text`. `columns` decides what each column is, `rows` which rows belong together, and `assemble`
makes the `Capture`.

Nothing is imported here, so that `capture` can be used without loading polars.
"""
