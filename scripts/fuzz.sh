#!/usr/bin/env bash
# Fuzzes the file parsers and then the HDF5 reader, under ASan and UBSan:
# scripts/fuzz.sh [SECONDS for each] [libFuzzer's flags]
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/packages.sh clang-22 libclang-rt-22-dev libomp-22-dev llvm-22 python3-h5py python3-scipy
cmake --preset fuzz
cmake --build build/fuzz --target fuzz_parsers fuzz_hdf5
rm -rf build/fuzz/hdf5-findings
mkdir -p build/fuzz/{corpus,hdf5-corpus,hdf5-findings}
/usr/bin/python3 tests/fuzz/seeds.py build/fuzz/corpus
/usr/bin/python3 tests/fuzz/hdf5_seeds.py build/fuzz/hdf5-corpus
export OMP_NUM_THREADS=1
flags=(-timeout=10 -max_total_time="${1:-600}" "${@:2}")
build/fuzz/bin/fuzz_parsers build/fuzz/corpus -max_len=2048 -artifact_prefix=build/fuzz/ "${flags[@]}"

# The HDF5 library crashes and leaks on some damage, so this run goes on past a finding. Those in the
# library are listed, to see whether cusk could check first. One in cusk's own code fails the script.
hdf5=(build/fuzz/bin/fuzz_hdf5 -detect_leaks=0)
export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1
"${hdf5[@]}" build/fuzz/hdf5-corpus -max_len=16384 -fork=1 -ignore_crashes=1 \
  -artifact_prefix=build/fuzz/hdf5-findings/ "${flags[@]}" || true
status=0
shopt -s nullglob
for input in build/fuzz/hdf5-findings/{crash,oom,timeout}-*; do
  report=$("${hdf5[@]}" -timeout=10 "$input" 2>&1) && continue
  frame=$(grep -m 1 -E '#[0-9]+ .*(libhdf5|cusk::)' <<<"$report" || true)
  echo "$input: $frame"
  [[ $frame == *libhdf5* ]] || status=1
done
exit $status
