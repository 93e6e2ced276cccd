# A smooth gain and offset for each colour, and nothing else.
generator: field
updates: 120
