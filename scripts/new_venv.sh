#!/usr/bin/env bash
# new_venv.sh FOLDER VERSION: a virtual environment on that Python, which is fetched if need be.
set -euo pipefail
folder=$(realpath -m "$1") version=$2

# Debian ships venv and the headers, which the kernels need, apart from Python itself.
complete='import ensurepip, sysconfig; open(sysconfig.get_config_h_filename())'
if "python$version" -c "$complete" 2> /dev/null; then
  "python$version" -m venv "$folder"
elif conda=$(type -P micromamba || type -P mamba || type -P conda); then
  echo "Fetching Python $version from conda-forge"
  "$conda" create --quiet --yes --prefix "$folder/base" --override-channels -c conda-forge \
    "python=$version" > /dev/null
  "$folder/base/bin/python" -m venv "$folder"
else
  echo "Fetching Python $version with uv"
  if ! uv=$(type -P uv); then
    (cd / && python3 -m venv "$folder/uv") # here, pyenv would insist on the missing version
    "$folder/uv/bin/python" -m pip install --quiet uv
    uv=$folder/uv/bin/uv
  fi
  "$uv" venv --quiet --no-project --allow-existing --seed --managed-python --python "$version" "$folder"
fi
