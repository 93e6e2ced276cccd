# Warning signs, then a cone taper that closes the left lane.
name: construction
