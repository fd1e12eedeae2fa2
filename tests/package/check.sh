#!/usr/bin/env bash
# Installs a build, moves the install, and uses it as a user would: check.sh BUILD CMAKE CXX
set -euo pipefail
build=$1 cmake=$2 compiler=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$cmake" --install "$build" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$scratch/prefix"
env -i "$scratch/prefix/bin/cusk" solve gallery:poisson7:8

if grep -rE '#include <(cu[^s]|cusp|cub/|nvrtc|cblas|thrust|Eigen|fmt|omp|cusk/internal)' "$scratch/prefix/include"; then
  echo "an installed header includes a private one" >&2
  exit 1
fi
for header in "$scratch"/prefix/include/cusk/*.hpp; do
  "$compiler" -std=c++20 -fsyntax-only -Wall -Wextra -Werror -I"$scratch/prefix/include" -include "$header" -x c++ /dev/null
done

"$cmake" -S "$(dirname "$0")" -B "$scratch/build" -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix" \
  -DCMAKE_CXX_COMPILER="$compiler"
"$cmake" --build "$scratch/build"
cd "$scratch"
env -i build/solve
env -i build/heat
