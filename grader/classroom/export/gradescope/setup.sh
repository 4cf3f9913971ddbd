#!/usr/bin/env bash
# Builds the image. Gradescope's own harness needs the system's Python, so that is left as it is.
set -euo pipefail
root="${AUTOGRADER_ROOT:-/autograder}"

apt-get update
apt-get install --yes --no-install-recommends libseccomp2 python3-pip

python3 -m pip install --target "$root/uv" "uv>=0.8,<1"
export UV_PYTHON_INSTALL_DIR="$root/python" UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1
"$root/uv/bin/uv" venv --python "$(cat "$root/source/python-version")" "$root/venv"
"$root/uv/bin/uv" pip install --python "$root/venv" --torch-backend cpu "$root/source/package"

chmod -R go-rwx "$root/source"
