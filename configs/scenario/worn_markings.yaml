# A bend with worn-off paint, and sand over its edges.
name: worn_markings
