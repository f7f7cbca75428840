"""The saved `CostModel`: its terms, results, predictions and file format."""
