# A bend far tighter than a highway's.
name: sharp_bend
