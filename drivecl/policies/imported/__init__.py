"""Models that were trained elsewhere: a reader for each format, and the steps around the model itself."""
