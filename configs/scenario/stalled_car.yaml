# A warning triangle, then a car that stands in the right lane.
name: stalled_car
