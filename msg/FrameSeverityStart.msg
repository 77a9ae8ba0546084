# Never published: the fields of FrameSeverity before its leaves, which are described there.
# The dose node decodes FrameSeverity as this, because Python would spend most of its time on leaves that it never reads.

std_msgs/Header header
string profile
string profile_hash
string model
string model_hash
uint32 width
uint32 height
uint32 picture_checksum
uint8 status
string detail
float32 severity -1.0
int8 grade -1
SeverityGrid grid
