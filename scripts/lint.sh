#!/usr/bin/env bash
# Checks the format of all sources, and lints the named .cpp files (all by default) and the scripts.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/packages.sh git clang-format clang-tidy libomp-dev shellcheck
tracked() { git ls-files --cached --others --exclude-standard "$@"; }

tracked '*.cpp' '*.hpp' '*.cu' | xargs clang-format --dry-run --Werror
tracked '*.sh' .ci/run | xargs shellcheck

# clang-tidy cannot parse CUDA 13, so kernels are linted as the CPU build compiles them. Host code
# that only a CUDA build has is linted with that build's flags, and .cu files not at all.
cmake --preset cpu >/dev/null
cmake --preset dev >/dev/null
files=("$@")
(($# > 0)) || mapfile -t files < <(tracked '*.cpp')
for file in "${files[@]}"; do
  for build in build/cpu build/dev; do
    if grep -qF "/$file\"" "$build/compile_commands.json"; then
      echo "-p $build $file"
      continue 2
    fi
  done
  echo "not linted, because no build here compiles it: $file" >&2
done | xargs -r -L 1 -P "$(nproc)" clang-tidy --quiet --extra-arg=-Wno-unknown-warning-option \
  2> >(grep -v 'warnings\? generated' >&2)
