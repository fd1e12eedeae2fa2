#!/usr/bin/env bash
# Fuzzes the file parsers under ASan and UBSan: scripts/fuzz.sh [SECONDS] [libFuzzer's flags]
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/packages.sh clang-22 libclang-rt-22-dev libomp-22-dev python3-scipy
cmake --preset fuzz
cmake --build build/fuzz --target fuzz_parsers
mkdir -p build/fuzz/corpus
/usr/bin/python3 tests/fuzz/seeds.py build/fuzz/corpus
OMP_NUM_THREADS=1 build/fuzz/bin/fuzz_parsers build/fuzz/corpus -max_len=2048 -timeout=10 \
  -max_total_time="${1:-600}" -artifact_prefix=build/fuzz/ "${@:2}"
