"""The public calls, which take paths and DataFrames. `framecost` exports them."""
