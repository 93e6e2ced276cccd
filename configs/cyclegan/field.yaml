# A smooth gain and offset for each colour. It cannot move or erase anything.
generator: field
