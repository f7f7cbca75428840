"""Fits many rare kinds by partial pooling.

The rest of the fit sees them as one count, in which each is weighted by its cost (`folding`). That
fit gives the noise, under which `estimation` finds each asset's cost, and so the next weights.
`unfolding` then writes the results out with a term for each asset.
"""
