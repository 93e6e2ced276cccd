# A smooth gain and offset for each colour, with shadows, a glow and rain laid over it. It cannot move or
# erase anything.
generator: light
