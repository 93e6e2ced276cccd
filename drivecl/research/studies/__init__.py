"""The studies that drive: one corner case, and all of them in a row."""
