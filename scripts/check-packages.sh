#!/usr/bin/env bash
# Uses cusk from outside the checkout, and solves a system through each route.
#
#   scripts/check-packages.sh BUILD ROUTE ... [-DOPTION=VALUE ...]
#
# quick: install, components, pkg-config, archives. These take the finished build in BUILD.
# slow: subdirectory, fetch, static, clang, modules. These build cusk anew, with the options given.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
(($# > 1)) || { sed -n '2,7s/^# \?//p' "$0" >&2 && exit 2; }
build=$(realpath "$1")
routes=() options=()
for argument in "${@:2}"; do
  case $argument in
    quick) routes+=(install components pkg-config archives) ;;
    slow) routes+=(subdirectory fetch static clang modules) ;;
    -D*) options+=("$argument") ;;
    *) routes+=("$argument") ;;
  esac
done

setting() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }
cmake=$(setting CMAKE_COMMAND)
export CC CXX FFLAGS CFLAGS CXXFLAGS
CC=$(setting CMAKE_C_COMPILER) CXX=$(setting CMAKE_CXX_COMPILER)
# A sanitizer's run time has to be the program's too.
CXXFLAGS=$(setting CMAKE_CXX_FLAGS_DEBUG | grep -oE -- '-fsanitize=[a-z,]+' || true)
CFLAGS=$CXXFLAGS FFLAGS=$CXXFLAGS
read -ra sanitize <<<"$CXXFLAGS"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$source/examples" .

fail() { echo "FAILED: $*" >&2 && exit 1; }
quietly() { "$@" >log 2>&1 || { cat log >&2 && fail "$*"; }; }
run() { quietly env -i "$@"; }

# compile FOLDER OUTPUT [OPTION ...]
compile() {
  rm -rf "$2"
  quietly "$cmake" -S "$1" -B "$2" -G Ninja "${@:3}"
  quietly "$cmake" --build "$2" --parallel "$(nproc)"
}

# Installs a build, and moves the install to ./prefix.
install_from() {
  rm -rf prefix
  quietly "$cmake" --install "$1" --prefix "$scratch/first"
  mv first prefix
}

has() { compgen -G "prefix/lib*/pkgconfig/cusk-$1.pc" >/dev/null; }
flags_for() { PKG_CONFIG_PATH=$(echo "$scratch"/prefix/lib*/pkgconfig) pkg-config --cflags --libs "$@"; }

example() { compile "examples/$1" "$1" -DCMAKE_PREFIX_PATH="$scratch/prefix" "${@:2}"; }

solve_through_cmake() {
  example from_c && run from_c/poisson
  if has fortran; then example from_fortran && run from_fortran/conduction; fi
  # MPI needs its environment, and Open MPI leaks.
  if has distributed; then example across_ranks && ASAN_OPTIONS=detect_leaks=0 quietly across_ranks/poisson; fi
  if has io; then
    example cavity -DCMAKE_BUILD_TYPE=Release && rm -rf flow && run cavity/cavity flow 32
  fi
}

solve_through_pkg_config() {
  local flags
  read -ra flags < <(flags_for cusk-c)
  quietly "$CC" "${sanitize[@]}" examples/from_c/poisson.c -o program "${flags[@]}" && run ./program
  read -ra flags < <(flags_for cusk-linalg)
  quietly "$CXX" "${sanitize[@]}" -std=c++20 examples/elasticity.cpp -o program "${flags[@]}"
  run ./program
  has fortran || return 0
  read -ra flags < <(flags_for cusk-fortran)
  quietly "$(setting CMAKE_Fortran_COMPILER)" "${sanitize[@]}" examples/from_fortran/conduction.f90 \
    -o program "${flags[@]}"
  run ./program
}

# project LINE ...: a user's project that has these lines, and then links a solver.
solve_in_project() {
  mkdir -p project
  printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(user CXX)' 'include(CTest)' "$@" \
    'add_executable(user ../examples/elasticity.cpp)' 'target_link_libraries(user cusk::linalg)' \
    'if(TARGET cusk_reference OR CMAKE_BUILD_TYPE)' 'message(FATAL_ERROR "cusk took over")' \
    'endif()' >project/CMakeLists.txt
  compile project user -DCUSK_BUILD_{IO,FFT,RANDOM}=OFF "${options[@]}"
  run user/user
}

rebuild_with() {
  compile "$source" cusk -DBUILD_TESTING=OFF "${options[@]}" "$@"
  install_from cusk
}

check_install() {
  install_from "$build"
  run prefix/bin/cusk solve gallery:poisson7:8
  if ldd prefix/bin/cusk | grep libmpi; then fail "a serial program loads MPI"; fi
  local file
  for file in prefix/include/cusk/*.h*; do
    "$CXX" -std=c++20 -fsyntax-only -Wall -Wextra -Werror -Iprefix/include -include "$file" -x c++ /dev/null \
      -DOMPI_SKIP_MPICXX -isystem "$(setting MPI_C_HEADER_DIR)/"
  done
  shopt -s nullglob
  for file in prefix/lib*/libcusk_*.so; do
    [[ $(readelf -d "$file") == *"soname: [${file##*/}."[0-9]* ]] || fail "$file has no SONAME"
  done
  shopt -u nullglob
  solve_through_cmake
  [[ -n $(setting CMAKE_CUDA_COMPILER) && -z $CXXFLAGS ]] || return 0
  example from_cuda -DCMAKE_CUDA_COMPILER="$(setting CMAKE_CUDA_COMPILER)" \
    -DCMAKE_CUDA_ARCHITECTURES="$(setting CMAKE_CUDA_ARCHITECTURES)"
  # 77 says that there is no GPU.
  from_cuda/reaction || (($? == 77))
}

check_components() {
  install_from "$build"
  mkdir -p alone
  cat >alone/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(alone CXX)
find_package(cusk REQUIRED COMPONENTS ${module})
get_directory_property(targets IMPORTED_TARGETS)
if(NOT targets STREQUAL "cusk::core;cusk::fft")
  message(FATAL_ERROR "it brought in ${targets}")
endif()
add_executable(alone main.cpp)
target_link_libraries(alone cusk::fft)
END
  echo '#include <cusk/fft.hpp>
int main() { return cusk::fft::fftfreq(4).to_vector().at(1) == 0.25 ? 0 : 1; }' >alone/main.cpp
  compile alone fft -DCMAKE_PREFIX_PATH="$scratch/prefix" -Dmodule=fft && run fft/alone
  ldd fft/alone >log
  if grep -E 'hdf5|blas|lapack|cusolver|cusparse|nvrtc' log; then fail "fft loads too much"; fi
  if "$cmake" alone -B fft -Dmodule=ftt >log 2>&1 || ! grep -q "no module 'ftt'" log; then
    fail "an unknown component is not named"
  fi
}

check_pkg-config() {
  install_from "$build"
  solve_through_pkg_config
}

check_archives() {
  quietly "$(setting CMAKE_CPACK_COMMAND)" --config "$build/CPackConfig.cmake" -B archives
  rm -rf prefix && mkdir prefix
  tar -xzf archives/cusk-*.tar.gz -C prefix --strip-components 1
  example from_c && run from_c/poisson

  [[ $(dpkg-deb --field archives/cusk_*.deb Depends) == *libhdf5* ]] || fail "the .deb lacks Depends"
  rm -rf prefix && dpkg-deb --extract archives/cusk_*.deb root && mv root/usr prefix
  run prefix/bin/cusk solve gallery:poisson7:8
  example from_c && run from_c/poisson
}

check_subdirectory() { solve_in_project "add_subdirectory([[$source]] cusk)"; }

# This one sees only what is committed.
check_fetch() {
  solve_in_project 'include(FetchContent)' "FetchContent_Declare(cusk GIT_REPOSITORY [[file://$source]]" \
    "GIT_TAG $(git -C "$source" rev-parse HEAD))" 'FetchContent_MakeAvailable(cusk)'
}

check_static() {
  rebuild_with -DBUILD_SHARED_LIBS=OFF
  if compgen -G 'prefix/lib*/*.so'; then fail "a library is shared"; fi
  run prefix/bin/cusk solve gallery:poisson7:8
  solve_through_cmake
  solve_through_pkg_config
}

check_clang() {
  local -x CXX=${CLANGXX:-clang++}
  rebuild_with -DCUSK_WERROR=ON
  solve_through_cmake
}

check_modules() {
  rebuild_with -DCUSK_BUILD_{IO,FFT}=OFF -DCMAKE_DISABLE_FIND_PACKAGE_{HDF5,BZip2,CLI11}=ON
  if has io || has fft || grep -i 'CUSK_LIBRARY_fftw\|^CODECS' cusk/CMakeCache.txt; then
    fail "a module that was left out is there"
  fi
  solve_through_cmake
}

for route in "${routes[@]}"; do
  declare -F "check_$route" >/dev/null || fail "there is no route '$route'"
done
for route in "${routes[@]}"; do
  SECONDS=0
  "check_$route"
  echo "passed $route in $SECONDS s"
done
