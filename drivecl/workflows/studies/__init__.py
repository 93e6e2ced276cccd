"""Multi-seed experiments. Each keeps its steps, so that a rerun goes on where it stopped."""
