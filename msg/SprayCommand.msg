# What each nozzle is to do now. The arrays run from the leftmost nozzle to the rightmost.
# A controller needs only duty and valid_for.

uint8 UNKNOWN=0
uint8 SPRAYING=1
uint8 SPRAYING_SHORT=2
uint8 TESTING=3
uint8 NOTHING_DUE=4
uint8 UNSEEN=5
uint8 ALREADY_TREATED=6
uint8 DISARMED=7
uint8 STOPPED=8
uint8 TOO_SLOW=9
uint8 NO_ODOMETRY=10
uint8 NO_CAMERA=11
uint8 CLOCKS_DIFFER=12
uint8 PICTURE_DISAGREES=13
uint8 WRONG_PROFILE=14
uint8 NO_FIX=15
uint8 NO_SPRAY_ZONE=16

# When the command was made. frame_id is always empty, so that the message has a bounded size.
std_msgs/Header header
# Counts commands from 1, starting again when the dose node does.
uint32 sequence
# Close every valve this long after receiving the command, by your own clock, unless a newer one has come.
builtin_interfaces/Duration valid_for
# The share of the time that each valve is open, from 0 to 1.
float32[<=64] duty
# What that duty applies at the nozzle's present speed, in L/ha.
float32[<=64] rate
# One of the constants above: spraying, or why not.
uint8[<=64] state
