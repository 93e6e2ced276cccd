"""The rollout loop, the drivers that it runs, and the recorder."""
