#!/usr/bin/env bash
# Installs missing packages, builds cusk, and solves a system on each device.
#
#   scripts/quickstart.sh [--test] [--no-install] [-DOPTION=VALUE ...]
#
# --test also builds and runs the tests. --no-install is for dependencies that do not come from
# Debian's packages. The other arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

preset=release
install=scripts/packages.sh
packages=(g++ cmake ninja-build libfmt-dev libopenblas-dev libcli11-dev nlohmann-json3-dev
  liblapacke-dev libsuperlu-dev libsuitesparse-dev libfftw3-dev
  pkg-config libhdf5-dev libzip-dev libdeflate-dev liblzf-dev libbz2-dev zlib1g-dev)
for_tests=(libgtest-dev libeigen3-dev libdlpack-dev bsdutils python3-h5py python3-scipy
  gfortran dpkg-dev file libopenmpi-dev openmpi-bin)
options=()
for argument in "$@"; do
  case $argument in
    --test) preset=dev && packages+=("${for_tests[@]}") ;;
    --no-install) install=true ;;
    -h | --help) exec sed -n '2,7s/^# \?//p' scripts/quickstart.sh ;;
    *) options+=("$argument") ;;
  esac
done

"$install" "${packages[@]}"
cmake --preset "$preset" "${options[@]}"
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
