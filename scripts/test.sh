#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to `cmake --preset release`.
set -euo pipefail
cd "$(dirname "$0")/.."

packages="libonnx-testdata python3-venv chromium chromium-driver gtkwave"
EXTRA_PACKAGES="$packages ${EXTRA_PACKAGES:-}" TARGET=all scripts/setup.sh "$@"
ctest --preset release --parallel "$(getconf _NPROCESSORS_ONLN)"
scripts/python_env.sh
build/venv/bin/pytest
