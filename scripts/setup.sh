#!/usr/bin/env bash
# Installs what is missing and builds build/anesim. Arguments go to `cmake --preset release`.
# EXTRA_PACKAGES names more Debian packages to install, and TARGET what to build.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(
  g++ cmake ninja-build ccache pkg-config python3-dev python3-venv
  libsystemc-dev libboost-graph-dev libyaml-cpp-dev libcli11-dev libspdlog-dev libhwy-dev
  libonnx-dev libprotobuf-dev nlohmann-json3-dev libxxhash-dev libsqlite3-dev libgtest-dev
  libpthreadpool-dev zlib1g-dev libminizip-dev libmimalloc-dev
)
read -ra extra <<<"${EXTRA_PACKAGES:-}"
packages+=("${extra[@]}")

if command -v apt-get >/dev/null; then
  missing=()
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  if ((${#missing[@]} > 0)); then
    echo "Installing ${missing[*]}" >&2
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
  fi
else
  echo "This is not Debian, so install the equivalents of these yourself: ${packages[*]}" >&2
fi

cmake --preset release --log-level=WARNING "$@" >&2
cmake --build --preset release --target "${TARGET:-anesim}" >&2
