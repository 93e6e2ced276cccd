"""Roads, props, weather, scenarios, the car and the expert: numbers only.

| frame | axes                                                               | unit   |
|-------|--------------------------------------------------------------------|--------|
| world | x along the road's first heading, y to the right of it, z up       | metres |
| road  | station along the centre line, offset to the right of it           | metres |
| shape | x along the prop's heading, y to its right, z up from the ground   | metres |

Headings, curvature and steering are all positive to the right.
"""
