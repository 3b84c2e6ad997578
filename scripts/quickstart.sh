#!/usr/bin/env bash
# Installs what is missing, builds, and simulates ResNet-50 on the m1 target.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh
build/anesim run resnet50 --target m1
