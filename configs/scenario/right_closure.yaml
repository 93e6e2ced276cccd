# Warning signs, then a cone taper that closes the right lane.
name: right_closure
