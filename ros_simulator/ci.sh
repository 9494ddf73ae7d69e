#!/usr/bin/env bash
# Builds the workspace and runs its tests, in a network namespace that has only loopback.
set -eo pipefail
cd "$(dirname "$0")/.."

ros_simulator/setup.sh
source ros_simulator/devel/setup.bash
unshare --map-root-user --net sh -c 'ip link set lo up && python -m pytest ros_simulator/tests'
