#!/usr/bin/env bash
# Installs missing packages, builds the cusk program, and solves a system on each device.
#
#   scripts/quickstart.sh [--test] [--fetch-cuda] [--no-install] [-DOPTION=VALUE ...]
#
# --test builds everything, and runs the tests. --fetch-cuda takes NVIDIA's toolkit from PyPI into
# build/cuda, which also happens where there is a driver and no toolkit. --no-install is for
# dependencies that you provide. The other arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

preset=release
target=cusk_cli
install=scripts/packages.sh
fetch=if_needed
# With ccache, --test reuses the libraries of an earlier run without it.
packages=(g++ cmake ninja-build ccache libfmt-dev libopenblas-dev libcli11-dev nlohmann-json3-dev
  liblapacke-dev libsuperlu-dev libsuitesparse-dev libfftw3-dev
  pkg-config libhdf5-dev libzip-dev libdeflate-dev liblzf-dev libbz2-dev zlib1g-dev)
for_tests=(libgtest-dev libeigen3-dev libdlpack-dev bsdutils python3-h5py python3-scipy
  gfortran dpkg-dev file libopenmpi-dev openmpi-bin)
options=()
for argument in "$@"; do
  case $argument in
    --test) preset=dev target=all && packages+=("${for_tests[@]}") ;;
    --fetch-cuda) fetch=always ;;
    --no-install) install=true ;;
    -h | --help) exec sed -n '2,8s/^# \?//p' scripts/quickstart.sh ;;
    *) options+=("$argument") ;;
  esac
done

cache=build/$preset/CMakeCache.txt
setting() { [[ ! -f $cache ]] || sed -n "s/^$1:[A-Z]*=//p" "$cache"; }

lacks_only_the_toolkit() {
  local driver
  [[ $install != true && $(setting CUSK_CUDA) == AUTO && -z $(setting CMAKE_CUDA_COMPILER) ]] &&
    driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null) || return 1
  ((${driver%%.*} >= 580)) || { echo "CUDA 13 needs driver 580 or later, and this is ${driver%%$'\n'*}." && false; }
}

configure_with_fetched_cuda() {
  local nvcc=$PWD/build/cuda/nvidia/cu13/bin/nvcc
  "$install" python3-venv
  scripts/fetch-cuda.sh build/cuda
  # CMake cannot change a build's compiler.
  [[ $(setting CMAKE_CUDA_COMPILER) =~ ^("$nvcc")?$ ]] || rm "$cache"
  cmake --preset "$preset" -DCMAKE_CUDA_COMPILER="$nvcc" "${options[@]}"
}

"$install" "${packages[@]}"
[[ $fetch == always ]] || cmake --preset "$preset" "${options[@]}"
if [[ $fetch == always ]] || lacks_only_the_toolkit; then configure_with_fetched_cuda; fi
cmake --build --preset "$preset" --target "$target"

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
