#!/usr/bin/env bash
# Installs what is missing, builds, simulates ResNet-50 on the m1 target and writes its report.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh
build/anesim run resnet50 --target m1 --report build/resnet50.html
