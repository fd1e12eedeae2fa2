#!/usr/bin/env bash
# Checks the format of all sources, and lints the named .cpp files (all by default) and the scripts.
set -euo pipefail
cd "$(dirname "$0")/.."

# From version 22 on, clang-tidy passes over system headers, which more than halves its time.
scripts/packages.sh git clang-format clang-tidy-22 libomp-22-dev shellcheck
tracked() { git ls-files --cached --others --exclude-standard "$@"; }

tracked '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs clang-format --dry-run --Werror
tracked '*.sh' .ci/run | xargs shellcheck

# clang-tidy cannot take nvcc's flags, so kernels are linted as the CPU build compiles them. Host code
# that only a CUDA build has is linted with that build's flags, and .cu files not at all.
cmake --preset cpu >/dev/null
cmake --preset dev >/dev/null

# A file that passed is not linted again until it, a header or the settings change.
passed=${XDG_CACHE_HOME:-$HOME/.cache}/cusk-lint
mkdir -p "$passed"
context=$({ clang-tidy-22 --version && tracked '*.hpp' '*.clang-tidy' 'cmake/*' | sort | xargs cat; } | sha256sum)

lint() {
  local stamp
  stamp=$passed/$(cat - "$1" <<<"$context $1" | sha256sum | cut -c 1-32)
  [[ ! -e $stamp ]] || return 0
  for build in build/cpu build/dev; do
    if grep -qF "/$1\"" "$build/compile_commands.json"; then
      clang-tidy-22 --quiet -p "$build" "$1" \
        2> >(grep -v ' generated\.$' >&2) && touch "$stamp"
      return
    fi
  done
  echo "not linted, because no build here compiles it: $1" >&2
}

export -f lint
export passed context
files=("$@")
(($# > 0)) || mapfile -t files < <(tracked '*.cpp')
# shellcheck disable=SC2016
printf '%s\n' "${files[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'lint "$0"'
echo "Format and lint are clean."
