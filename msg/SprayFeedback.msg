# From the valve controller, at least three times within the dose node's feedback_timeout.

uint8 NO_FAULT=0
uint8 TANK_EMPTY=1
uint8 PRESSURE=2
uint8 VALVE=3

# The sequence of the last SprayCommand that was carried out.
uint32 sequence
# True if flow holds a measurement.
bool flow_known
# Through the whole boom, in cubic metres a second (L/min divided by 60000).
float32 flow
# One of the constants above, or a code of your own. Any but NO_FAULT disarms.
uint8 fault
