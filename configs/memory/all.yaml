# Keep nothing, and reread every ancestor's session at each retraining.
method: all
