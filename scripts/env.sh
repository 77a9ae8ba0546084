# Source this from bash, after make setup or make demo: it gives ROS 2, the built messages and crop-severity.
_project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [ ! -f "$_project/.venv/bin/activate" ]; then
  echo "Run make setup first." >&2
  return 1
fi
. "$_project/scripts/find_ros.sh"
if [ -n "$installed_ros" ]; then
  . "$installed_ros"
else
  export AMENT_PREFIX_PATH="$_project/.venv" CMAKE_PREFIX_PATH="$_project/.venv"
fi
. "$_project/.venv/bin/activate"
if [ -f "$_project/.venv/ros/install/local_setup.bash" ]; then
  . "$_project/.venv/ros/install/local_setup.bash"
fi
# Ahead of the built copy, so that a new file needs no build.
export PYTHONPATH="$_project${PYTHONPATH:+:$PYTHONPATH}"
unset _project
