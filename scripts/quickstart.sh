#!/usr/bin/env bash
# Installs missing packages, builds cusk, and solves a system on each device.
#
#   scripts/quickstart.sh [--test] [-DOPTION=VALUE ...]
#
# --test also builds and runs the tests. The other arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  sed -n '2,6s/^# \?//p' scripts/quickstart.sh
  exit 0
fi

preset=release
packages=(g++ cmake ninja-build libfmt-dev libcli11-dev nlohmann-json3-dev)
if [[ ${1:-} == --test ]]; then
  shift
  preset=dev
  packages+=(libgtest-dev libeigen3-dev bsdutils)
fi

scripts/packages.sh "${packages[@]}"
cmake --preset "$preset" "$@"
cmake --build --preset "$preset"

cusk=build/$preset/bin/cusk
echo
"$cusk" devices
for device in $("$cusk" devices | grep -oE '^(cpu|cuda:0)'); do
  printf '\n$ %s\n' "$cusk solve gallery:poisson7:64 --device $device"
  "$cusk" solve gallery:poisson7:64 --device "$device"
done

if [[ $preset == dev ]]; then
  echo
  ctest --preset dev
fi
