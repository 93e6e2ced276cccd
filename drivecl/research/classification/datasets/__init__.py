"""Readers of the data sets, in the layouts of their publishers."""
