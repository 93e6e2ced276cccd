# Temporary yellow lines lead both lanes aside and back, over the white ones.
name: yellow_lines
