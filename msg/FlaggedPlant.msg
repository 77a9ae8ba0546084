# A plant that the policy marks for a person.

uint8 UNKNOWN=0
uint8 SCOUT=1
uint8 REMOVE=2

# In the list's frame, in metres.
geometry_msgs/Point position
# In degrees (WGS 84). NaN without a position fix.
float64 latitude
# In degrees (WGS 84). NaN without a position fix.
float64 longitude
# The grade that marked it, from 0. Negative when unset.
int8 grade -1
# One of the constants above.
uint8 action
# The policy's note for that grade.
string note
