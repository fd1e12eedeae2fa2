#!/usr/bin/env bash
# Checks that each public header compiles alone, and includes only cusk's and the standard's.
set -euo pipefail
cd "$(dirname "$0")/.."

folders=({core,dense,sparse,linalg,fft,random,io,distributed,bindings/c,bindings/c_mpi}/include)
standard='<([a-z_]+|stdint\.h|cusk/.*)>$'
excepted='^(distributed|bindings/c_mpi)/.*<mpi\.h>$|/dlpack\.hpp:.*<dlpack/dlpack\.h>$'
if grep -rE '^ *# *include' "${folders[@]}" | grep -vE "$standard|$excepted"; then
  echo "These public headers include a vendor's." >&2
  exit 1
fi

read -ra mpi < <(pkg-config --cflags-only-I mpi-c | sed 's/-I/-isystem /g')
flags=(-fsyntax-only -Wall -Wextra -Wpedantic -Werror -DOMPI_SKIP_MPICXX "${mpi[@]}" "${folders[@]/#/-I}")
find "${folders[@]}" -name '*.h' -print0 | xargs -0 -I{} "${CC:-cc}" -std=c99 "${flags[@]}" -include {} -x c /dev/null
find "${folders[@]}" -type f -print0 |
  xargs -0 -P "$(nproc)" -I{} "${CXX:-c++}" -std=c++20 "${flags[@]}" -include {} -x c++ /dev/null
