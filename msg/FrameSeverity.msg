# The grades of one camera frame. One is published for every frame that the node takes, usable or not.

uint8 UNKNOWN=0
uint8 GRADED=1
uint8 NO_LEAVES=2
uint8 BLURRED=3
uint8 TOO_DARK=4
uint8 GLARE=5
uint8 UNREADABLE=6
uint8 HAZY=7
uint8 FEATURELESS=8
uint8 MONOCHROME=9
uint8 COLOUR_CAST=10
uint8 CORRUPTED=11
uint8 LOW_RESOLUTION=12
uint8 PROCESSING_ERROR=13

# The camera's own stamp and frame.
std_msgs/Header header
# The name of the profile that gave the grades.
string profile
# A hash of that profile's limits.
string profile_hash
# The name of the model that found leaves and lesions.
string model
# A hash of that model's weights.
string model_hash
# The picture's width in pixels.
uint32 width
# The picture's height in pixels.
uint32 height
# A checksum of the picture, which repeats when a camera freezes. 0 if unknown.
uint32 picture_checksum
# One of the constants above. Only GRADED and NO_LEAVES tell what was in view.
uint8 status
# The status in words, with the cause and advice if the frame, or a part of it, could not be judged.
string detail
# Lesion pixels over leaf pixels of all leaves, from 0 to 1. NaN unless GRADED; negative when unset.
float32 severity -1.0
# The grade of that severity, from 0. -1 unless GRADED.
int8 grade -1
# Where the leaves are, so that a sprayer needs no image.
SeverityGrid grid
# Each leaf, largest first.
LeafSeverity[] leaves
