"""Portfolio weights, the walk-forward engine and its statistics, on plain arrays."""
