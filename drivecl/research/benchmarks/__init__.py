"""The classification benchmarks, as studies."""
