# Sets installed_ros to the setup file of an installed ROS 2, or to nothing. The one already sourced comes first.
installed_ros=
for _prefix in $(printf %s "${AMENT_PREFIX_PATH:-}" | tr : ' ') /opt/ros/jazzy /opt/ros/humble; do
  if [ -z "$installed_ros" ] && [ -d "$_prefix/share/rclpy" ] && [ -f "$_prefix/setup.bash" ] &&
    [ ! -f "$_prefix/pyvenv.cfg" ]; then
    installed_ros=$_prefix/setup.bash
  fi
done
unset _prefix
