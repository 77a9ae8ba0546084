# One leaf in one frame. A strawberry leaflet counts as a leaf.

# Its value in the leaf_ids picture: from 1, largest leaf first. Leaves are not followed between frames.
uint16 id
# Around the leaf, in pixels.
sensor_msgs/RegionOfInterest box
# The leaf's area in pixels, lesions included.
uint32 leaf_pixels
# The lesions' area in pixels.
uint32 lesion_pixels
# The number of separate lesions.
uint32 lesion_count
# lesion_pixels / leaf_pixels, from 0 to 1. Negative when unset.
float32 severity -1.0
# The profile's grade, from 0. Negative when unset.
int8 grade -1
# How sure the model is of this leaf's pixels, from 0 to 1. A ranking, not a probability.
float32 confidence
# True if the frame's edge cuts the leaf, so that only a part of it was measured.
bool cut
