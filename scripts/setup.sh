#!/usr/bin/env bash
# Installs the named parts into .venv: core, ros, checks, train, desktop, peer, launch. A part that is up to date is skipped.
set -eo pipefail
cd "$(dirname "$0")/.."
parts=" $* "

# An installed ROS works with the system's Python alone. The ROS wheels exist for none newer than .python-version.
. scripts/find_ros.sh
newest=$(<.python-version)
if [[ -n $installed_ros ]]; then
  python=${PYTHON:-/usr/bin/python3}
else
  python=${PYTHON:-$(command -v "python$newest" || echo python3)}
fi

missing=()
if ! command -v "$python" >/dev/null; then
  missing+=("Python 3 (python3)")
else
  limit=$([[ -n $installed_ros ]] && echo 4,0 || echo "${newest/./,}")
  "$python" -c "import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= ($limit))" ||
    missing+=("Python $newest, or an older one from 3.10 (python$newest; PYTHON names one elsewhere)")
  "$python" -c 'import ensurepip' 2>/dev/null || missing+=("Python's venv module (python3-venv)")
fi
if [[ $parts == *" ros "* ]]; then
  command -v "${CXX:-c++}" >/dev/null || missing+=("a C++ compiler (build-essential)")
  command -v cmake >/dev/null || missing+=("CMake (cmake)")
  "$python" -c 'import os, sys, sysconfig; sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' \
    2>/dev/null || missing+=("Python's headers (python3-dev)")
fi
if ((${#missing[@]})); then
  echo "Install these first; the Debian and Ubuntu packages are in brackets:" >&2
  printf '  %s\n' "${missing[@]}" >&2
  exit 1
fi

if [[ ! -x .venv/bin/pip ]]; then
  "$python" -m venv ${installed_ros:+--system-site-packages} .venv
  touch .venv/COLCON_IGNORE
fi

# once NAME "FILES" COMMAND...: runs the command unless it has succeeded with the files as they are now.
once() {
  local name=$1 stamp=.venv/$1.done state
  state=$(pwd; echo "$installed_ros"; cksum $2)
  shift 2
  [[ -f $stamp && $(<"$stamp") == "$state" ]] && return
  echo "Setting up: $name" >&2
  set +e
  (set -e; "$@") >".venv/$name.log" 2>&1
  local status=$?
  set -e
  if ((status)); then
    tail -n 30 ".venv/$name.log" >&2
    echo "Setting up $name failed; the whole log is .venv/$name.log" >&2
    exit 1
  fi
  echo "$state" >"$stamp"
}

# The lock was resolved for .python-version and ROS from wheels. An installed ROS needs the NumPy that it was built with.
pip_install() {
  local limits=()
  if [[ -n $installed_ros ]]; then
    "$python" -c 'import numpy; print(f"numpy<{int(numpy.__version__[0]) + 1}")' >.venv/ros-numpy.txt
    limits=(-c .venv/ros-numpy.txt)
  elif [[ $(.venv/bin/python -V) == "Python $newest."* ]]; then
    limits=(-c requirements/lock.txt)
  fi
  .venv/bin/pip install "${limits[@]}" "$@"
}

install_ros() {
  pip_install -r requirements/ros.txt
  .venv/bin/python scripts/mend_ros_wheels.py
}

build_package() {
  # CMake refuses NumPy's headers if they lie below the source folder, so the source is a folder of links.
  rm -rf .venv/ros
  mkdir -p .venv/ros/src/crop_severity_ros
  ln -s "$PWD"/{CMakeLists.txt,package.xml,config,crop_severity_ros,launch,msg,scripts,srv} .venv/ros/src/crop_severity_ros
  . scripts/env.sh
  cd .venv/ros
  colcon build --symlink-install --cmake-args -DBUILD_TESTING=OFF "-DPython3_EXECUTABLE=$VIRTUAL_ENV/bin/python"
}

pins="pyproject.toml requirements/lock.txt"
for part in "$@"; do
  case $part in
    core) once core "$pins" pip_install -e . ;;
    train) once train "$pins" pip_install --no-compile -e '.[train]' ;;
    desktop) once desktop "$pins" pip_install -e '.[desktop]' ;;
    checks) once checks "$pins requirements/checks.txt" pip_install -r requirements/checks.txt ;;
    # Without its dependencies, one of which is a second OpenCV that would overwrite the headless one.
    peer) once peer "$pins requirements/peer.txt" pip_install --no-deps -r requirements/peer.txt ;;
    launch) [[ -n $installed_ros ]] || once launch scripts/fetch_launch.py .venv/bin/python scripts/fetch_launch.py ;;
    ros)
      [[ -n $installed_ros ]] || once ros "requirements/lock.txt requirements/ros.txt" install_ros
      once messages "CMakeLists.txt package.xml scripts/node.in msg/* srv/* launch/*.py config/*" build_package
      ;;
    *) echo "unknown part '$part'" >&2 && exit 2 ;;
  esac
done
