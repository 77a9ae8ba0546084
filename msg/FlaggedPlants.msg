# The plants to scout or remove. The application record keeps all of them.

# When the list last changed, and odometry's frame.
std_msgs/Header header
# The latest 500, oldest first.
FlaggedPlant[] plants
