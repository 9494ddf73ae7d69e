#!/usr/bin/env bash
# The oldest supported versions, Python 3.10 and torch 2.5.1, in ros_simulator/.env: builds the
# workspace, then tests it and trains for a moment, in a network namespace that has only loopback.
set -eo pipefail
cd "$(dirname "$0")/.."
unset VIRTUAL_ENV CONDA_PREFIX
env=$PWD/ros_simulator/.env

# conda-forge's CPU build of torch is a twentieth of the size of PyPI's.
if [ ! -x "$env/bin/python" ]; then
  conda=$(type -P micromamba || type -P mamba || type -P conda) ||
    { echo "error: ros_simulator/ci.sh needs conda, mamba or micromamba" >&2; exit 1; }
  "$conda" create --quiet --yes --prefix "$env" --override-channels -c conda-forge \
    python=3.10 pip pytorch-cpu=2.5.1 'libblas=*=*openblas' > /dev/null
fi
KERNEL_OPTIMISATION=-Og EXTRA_PACKAGES="iproute2 xauth xvfb" ros_simulator/setup.sh
source ros_simulator/devel/setup.bash
python -c 'import sys, torch; print("Python", sys.version.split()[0], "and torch", torch.__version__)'

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export OMP_NUM_THREADS=1
isolated() { unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' - "$@"; }
isolated python -m pytest ros_simulator/tests
isolated python -m learner.train --profile compact --maps rooms/train --decisions 700 --out "$scratch" \
  --set GENERATED_MAPS=4,1,1 --set SAVE_IMG_GAP=0 --set NUM_META_AGENT=1 --set CURRICULUM=False \
  --set WARMUP_DECISIONS=20 --set BATCH_SIZE=8 --set SAMPLES_PER_DECISION=0.2 |
  tee "$scratch/log"
grep --quiet --extended-regexp " [1-9][0-9,]* updates" "$scratch/log"
isolated python -m learner.evaluate --maps rooms/test --limit 1 --out "$scratch/results" \
  --set GENERATED_MAPS=4,1,1 --policy "$scratch"/checkpoint/*/policy.safetensors
