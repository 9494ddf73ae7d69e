#!/usr/bin/env bash
# Sets up and builds the workspace. The nodes run in the active conda or virtual environment; with
# none, in a new Python 3.10 environment, ros_simulator/.env. A torch there is kept as it is.
set -euo pipefail
cd "$(dirname "$0")"

prefix=${VIRTUAL_ENV:-${CONDA_PREFIX:-$PWD/.env}}
# From Python 3.11 on, Noetic's RospyLogger.findCaller loops forever. Debian has patched its own.
if [ -d /opt/ros/noetic ] && [ -x "$prefix/bin/python" ] &&
  "$prefix/bin/python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
  echo "error: Noetic's rospy hangs on Python 3.11 and later, which $prefix has." \
    "Activate a Python 3.10 environment, or none, and setup.sh makes one." >&2
  exit 1
fi

read -ra packages <<< "build-essential cmake libeigen3-dev libnlopt-dev ${EXTRA_PACKAGES:-}"
if [ -d /opt/ros/noetic ]; then
  packages+=(ros-noetic-ros-base ros-noetic-common-msgs ros-noetic-tf2 ros-noetic-tf2-msgs ros-noetic-rviz)
else # Debian's own ROS 1
  packages+=(catkin rosbash python3-{roslaunch,rospy,rostopic} ros-message-{generation,runtime}
    ros-geometry-msgs libgeometry-msgs-dev libtf2-dev
    python3-{geometry,nav,sensor,tf2,visualization}-msgs rviz)
fi
if [ "$(dpkg-query -W -f '${db:Status-Status}\n' "${packages[@]}" 2>&1 | sort -u)" != installed ]; then
  apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  [ "$EUID" = 0 ] || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  "${apt[@]}" install --no-install-recommends "${packages[@]}" > /dev/null
fi

make --no-print-directory -C .. setup PREFIX="$prefix" PYTHON_VERSION=3.10
"$prefix/bin/python" -m pip install --quiet -r requires.txt

if [ -d /opt/ros/noetic ]; then set +u && source /opt/ros/noetic/setup.bash && set -u; fi
catkin_make -DCMAKE_BUILD_TYPE=Release -DPYTHON_EXECUTABLE=/usr/bin/python3 \
  -DNODE_PYTHON="$prefix/bin/python" "$@"

# Lend the nodes ROS's pure-Python packages one by one: the system's whole folder would shadow numpy.
for module in catkin catkin_pkg defusedxml genmsg genpy roscpp rosgraph roslib rospkg rospy \
  {geometry,nav,rosgraph,sensor,std,tf2,actionlib,visualization}_msgs; do
  /usr/bin/python3 -I -c "import sys; sys.path[:0] = ['/opt/ros/noetic/lib/python3/dist-packages']
import $module; print(*$module.__path__)" | xargs -I {} ln -sfn {} "devel/lib/python3/dist-packages/$module"
done
echo "Built. Now: source $PWD/devel/setup.bash"
