"""Compares builds, and follows their costs from night to night.

Each model is reduced to a vector of times at one reference load, with a covariance (`estimates`).
`noise` adds how runs of one build differ. `steady` tests the difference of two builds' vectors by
generalised least squares, `hitches` tests what the steady costs leave out, and `comparison` gives
the verdict. `trends` fits steps and ramps to a series of the same vectors.

Pooled assets are first folded into one kind (`asset_index`), and `asset_tests` tests each alone.
"""
