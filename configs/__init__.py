"""The options of Hydra's config groups. Every default is in a settings class, and nowhere else."""
