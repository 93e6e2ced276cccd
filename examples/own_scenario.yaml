# Cones lead up to a barrier in the left lane. Further on, a car stands in the right one.
# Each prop is [metres from the start, metres to the right of the road's middle].
scenario: normal
weather: day
cones: [[50, -3.4], [54, -2.8], [58, -2.2], [62, -1.6], [66, -1.0]]
barriers: [[70, -1.8]]
cars: [[120, 2.0]]
