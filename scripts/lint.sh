#!/usr/bin/env bash
# Checks the format, the public headers, their reference and linalg's includes, and lints the scripts
# and the named .cpp files (all by default).
# With `--since COMMIT`, it lints the .cpp files that have changed, and one for each header that has.
set -euo pipefail
cd "$(dirname "$0")/.."

# From version 22 on, clang-tidy passes over system headers, which more than halves its time.
scripts/packages.sh git clang-format clang-tidy-22 libomp-22-dev shellcheck python3-venv doxygen libdlpack-dev libopenmpi-dev
tracked() { git ls-files --cached --others --exclude-standard "$@"; }

tracked '*.cpp' '*.hpp' '*.c' '*.h' '*.cu' '*.cuh' | xargs clang-format --dry-run --Werror
tracked '*.sh' .ci/run | xargs shellcheck

# Debian has no ruff.
[[ -x build/python/bin/mypy ]] || { python3 -m venv build/python && build/python/bin/pip install -q 'ruff==0.17.8' 'mypy==2.5.0'; }
tracked '*.py' | xargs build/python/bin/ruff check --quiet
tracked '*.py' | xargs build/python/bin/ruff format --quiet --diff
tracked '*.py' ':!tests' | xargs build/python/bin/mypy --strict --ignore-missing-imports --cache-dir build/mypy

scripts/check-headers.sh
scripts/check-includes.sh
doxygen docs/Doxyfile

# clang-tidy cannot take nvcc's flags, so kernels are linted as the CPU build compiles them. Host code
# that only a CUDA build has is linted with that build's flags, and .cu files not at all.
# Each file is linted by itself, which also shows that it includes all that it needs.
cmake --preset cpu -B build/lint-cpu -DCUSK_UNITY=OFF >/dev/null
cmake --preset dev -B build/lint-cuda -DCUSK_UNITY=OFF -DCUSK_CUDSS_ROOT="$PWD/build/cudss/nvidia/cu13" >/dev/null

# A file that passed is not linted again until it, a header or the settings change.
passed=${XDG_CACHE_HOME:-$HOME/.cache}/cusk-lint
mkdir -p "$passed"
context=$({ clang-tidy-22 --version && tracked '*.hpp' '*.clang-tidy' 'cmake/*' 'scripts/*.yaml' | sort | xargs cat; } | sha256sum)

lint() {
  local stamp
  stamp=$passed/$(cat - "$1" <<<"$context $1" | sha256sum | cut -c 1-32)
  [[ ! -e $stamp ]] || return 0
  for build in build/lint-cpu build/lint-cuda; do
    if grep -qF "/$1\"" "$build/compile_commands.json"; then
      clang-tidy-22 --quiet --experimental-custom-checks --config-file=scripts/own-checks.yaml -p "$build" "$1" \
        2> >(grep -v ' generated\.$' >&2) && touch "$stamp"
      return
    fi
  done
  echo "not linted, because no build here compiles it: $1" >&2
}

export -f lint
export passed context
changed_since() {
  local file
  { git diff --name-only --diff-filter=d "$1" && git ls-files --others --exclude-standard; } | while read -r file; do
    case $file in
      *.cpp) echo "$file" ;;
      # One file that reaches a header is enough to lint that.
      *.hpp) reaching "$file" ;;
    esac
  done | sort -u
}

reaching() {
  local name user
  name=$(basename "$(dirname "$1")")/$(basename "$1")
  user=$(git grep -l --untracked -F -e "$name" -e "\"$(basename "$1")\"" -- '*.cpp' | head -n 1)
  [[ -n $user ]] || user=$(git grep -l --untracked -F "$name" -- '*.hpp' | head -n 1)
  case $user in
    *.cpp) echo "$user" ;;
    *.hpp) reaching "$user" ;;
  esac
}

files=("$@")
if [[ ${1:-} == --since ]]; then
  files=()
  # Without that commit, as in a shallow clone, or with other settings, everything is linted.
  if git diff --quiet "$2" -- '*.clang-tidy' 2>/dev/null; then
    mapfile -t files < <(set +e && changed_since "$2")
    ((${#files[@]} > 0)) || exec echo "The format is clean, and there is nothing new to lint."
  fi
fi
((${#files[@]} > 0)) || mapfile -t files < <(tracked '*.cpp')
# shellcheck disable=SC2016
printf '%s\n' "${files[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'lint "$0"'
echo "Format and lint are clean."
