"""Make a plain recording drivable: find its camera and its car, and redraw its frames from aside.

| quantity | axes and unit |
|---|---|
| pixel | column and row, from the picture's top left corner |
| ray | right, down and ahead, level with the ground and in line with the car |
| length on the ground | camera heights |
| turn | radians, with right positive |

Arrays of pixels or rays have those components on their first axis.
"""
