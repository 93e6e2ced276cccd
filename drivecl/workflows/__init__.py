"""The steps of the loop: short functions from a workspace and settings to results."""
