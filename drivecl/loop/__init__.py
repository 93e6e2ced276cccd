"""The steps of the loop, one file each: from a workspace and settings to a result."""
