# Equal cells that cover the whole frame, row by row from the top left. Empty if the frame was not usable.

# In grade: the cell could not be judged, so it is neither clean nor diseased.
int8 UNKNOWN=-2

# The number of cells across.
uint16 columns
# The number of cells down.
uint16 rows
# The share of each cell that is leaf, from 0 (none) to 255 (all).
uint8[] canopy
# The share of each cell that is lesion, from 0 (none) to 255 (all).
uint8[] lesion
# The severity of the whole leaf that each cell lies on, from 0 to 1. NaN where there is no leaf.
float32[] severity
# That leaf's grade, from 0. -1 where there is no leaf; UNKNOWN where the image could not have shown a lesion.
int8[] grade
