"""The driving studies and the classification benchmarks."""
