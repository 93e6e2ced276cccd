"""Arguments, Hydra overrides, output and exit status."""
