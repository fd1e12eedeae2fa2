#!/usr/bin/env bash
# Checks a build on another machine, which needs the CUDA 13 toolkit but no compiler.
#
#   scripts/gpu-check.sh stage [-DOPTION=VALUE ...]   builds, strips and fills stage/
#   stage/gpu-check.sh run STEP ...                   there: tests, mpi-tests, sanitize[:PATTERN], bench[:GROUP]
#
# Logs go to $CUSK_LOGS, by default stage/logs.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

stage() {
  cd "$here/.."
  cmake --preset dev -DCUSK_CUDA=ON "$@"
  cmake --build --preset dev
  rm -rf stage
  mkdir -p stage/bin stage/lib
  cp build/dev/bin/* stage/bin
  # The other machine has its own C, C++ and CUDA runtimes, but perhaps not these.
  ldd build/dev/bin/* | awk '/lib(cusk|fmt|hdf5|sz|aec|zip|deflate|lzf|bz2|superlu|amd|colamd|suitesparse|lapacke|tmglib|fftw|gfortran|quadmath)/ { print $3 }' |
    xargs realpath -s | sort -u | xargs cp -L -t stage/lib
  find build/dev/lib -name libcusk_activity.so -exec cp {} stage/lib \;
  strip stage/bin/* stage/lib/*
  cp "$here/gpu-check.sh" tests/io/round_trip.py tests/examples/cavity.py tests/distributed/program.py stage
  cp -r tests/release/files stage/release_files

  local data
  data=$(sed -n 's/^CUSK_TEST_DATA:PATH=//p' build/dev/CMakeCache.txt)
  if [[ -d $data ]]; then
    tar -C "$data" --mode=u+w -czf stage/data.tar.gz matrices{,.tsv} hard hdf5{,.tsv} mtx-forms numpy
  fi
  if [[ -f $data/../bench/peers.py ]]; then
    install -D -m 644 -t stage/peers "$data"/../bench/*.py
  fi
  du -sh stage
}

# Runs a command in the background, and says in one line how it went.
start() {
  local name=$1
  shift
  {
    local status=0
    "$@" >"$logs/$name.log" 2>&1 || status=$?
    case $status in
      0) echo "passed   $name: $(grep -E 'PASSED|SKIPPED.*test|SUMMARY' "$logs/$name.log" | xargs)" ;;
      77) echo "skipped  $name" ;;
      *)
        echo "FAILED   $name, with status $status, after $(grep '^\[ RUN' "$logs/$name.log" | tail -n 1)"
        grep -vE '^\[( RUN| +OK|-----)|^$|Host Frame' "$logs/$name.log" | head -n 20
        ;;
    esac
    ((status == 0 || status == 77))
  } &
  started+=($!)
}

finish() {
  for job in "${started[@]}"; do wait "$job" || failed=1; done
  started=()
}

# start_in_shards COUNT NAME COMMAND ...
start_in_shards() {
  for ((shard = 0; shard < $1; ++shard)); do
    GTEST_TOTAL_SHARDS=$1 GTEST_SHARD_INDEX=$shard start "$2-$shard" "${@:3}"
  done
}

run_tests() {
  for test in bin/*_test; do
    # These spend their time compiling kernels.
    case $test in
      bin/dense_test) start_in_shards 12 "${test#bin/}" "$test" cuda ;;
      bin/factor_test | bin/eigen_test) start_in_shards 4 "${test#bin/}" "$test" cuda ;;
      *) start "${test#bin/}" "$test" cuda ;;
    esac
  done
  for test in core_test kernels_test; do
    start "other_gpu-$test" env LD_PRELOAD="$here/bin/libother_gpu.so" "bin/$test" cuda
  done
  for example in bin/example_*; do start "${example#bin/}" "$example"; done
  start release_from_c bin/release_from_c
  start round_trip python3 round_trip.py bin
  start cavity python3 cavity.py bin/cavity
  finish
}

# Apart from the others, since ranks that take turns on one GPU are slow among many programs.
run_mpi_tests() {
  [[ -f bin/mpi_tests ]] || return 0
  start mpi_tests mpirun -n 4 bin/mpi_tests cuda
  finish
  start mpi_example mpirun -n 3 bin/mpi_example
  start mpi_release mpirun -n 3 bin/mpi_release
  if [[ -f bin/mpi_fortran ]]; then start mpi_fortran mpirun -n 3 bin/mpi_fortran; fi
  start cusk-mpi python3 program.py bin mpirun -n
  finish
}

# sanitize TOOL PROGRAM [TESTS]
sanitize() {
  [[ $1-$2 =~ $chosen ]] || return 0
  # One at a time, since each wait for the GPU would give every other program a turn.
  finish
  matched=1
  # A backtrace is taken at every launch, in case it fails.
  local options=(--tool "$1" --error-exitcode 1 --show-backtrace no) starter=(start) launcher=() program=bin/$2_test
  if [[ $2 == mpi ]]; then launcher=(mpirun -n 4) program=bin/mpi_tests; fi
  # Its time goes to starting programs, each of which takes a port.
  if [[ $2 == cli ]]; then starter=(start_in_shards 8) options+=(--max-connections 100); fi
  # synccheck objects to a barrier in cuBLAS's trsm, and then ends the program.
  if [[ $1 == synccheck ]]; then options+=(--kernel-name-exclude kns=trsm_); fi
  # initcheck hangs or faults when threads run cuFFT side by side, even with a plan each.
  if [[ $1-$2 == initcheck-fft ]]; then options+=(--force-blocking-launches); fi
  # Left out: sizes that take minutes here, tests that make a CUDA call fail on purpose, those that
  # need streams to run side by side, a pseudo-terminal, which hangs here, and hiding the GPU.
  "${starter[@]}" "$1-$2" "${launcher[@]}" compute-sanitizer "${options[@]}" "$program" cuda \
    "--gtest_filter=${3:-*}-Large.*:*.MoreThanTheDeviceHas*:*BreaksItsCapture*:*DoesNotWait*:*BadLaunch*:*Billions*:*ALongQueue*:*TenThousandSteps*:*OnATerminal:*WhenGpusAreHidden"
}

run_sanitizers() {
  local chosen=$1 matched=0
  local -x CUSK_PLAIN_MEMORY=1 CUSK_PLAIN_LAUNCHES=1
  for tool in memcheck initcheck; do
    for test in bin/*_test; do
      test=${test#bin/}
      # These fork, or never reach the GPU.
      case $test in cgroup_test | fake_gpus_test | fork_test) continue ;; esac
      sanitize "$tool" "${test%_test}"
    done
    if [[ -f bin/mpi_tests ]]; then sanitize "$tool" mpi; fi
  done
  for tool in racecheck synccheck; do
    sanitize "$tool" core
    sanitize "$tool" sparse 'Product/1.M*:Packed*:Spgemm.Rounded*:Spgemm.Short*:Spgemm/1.Chunks*:Assembly/1.*'
    sanitize "$tool" dense 'Reduction.Long*:Reduction.Random*:Reductions/6.*'
    sanitize "$tool" factor 'Systems/3.*'
    sanitize "$tool" eigen 'Hermitian/1.AnInv*'
    sanitize "$tool" amg 'Stages.Aggregates*:Stages.TheDenseInverse*:Stages.TheCycle*:Blocks.*'
    # These tools are slow per launch, and these tests run the kernels that share memory.
    sanitize "$tool" linalg 'Preconds.Block*:Preconds.Name*:Interface.HasThe*'
  done
  finish
  ((matched)) || { echo "FAILED   no sanitizer's run matches '$chosen'" && failed=1; }
}

bench() {
  bin/cusk-bench "$@" | tee -a "$logs/bench.md" || failed=1
}

# bench_beside_cupy GROUP PEER_GROUP ...
bench_beside_cupy() {
  [[ -d peers ]] || { bench "$1" && return; }
  local log=$logs/cupy-$1.log
  for peer in "${@:2}"; do
    # Once in a run, since several groups share one.
    [[ -v cupy_times[$peer] ]] || cupy_times[$peer]=$(python3 peers/peers.py "$peer") || failed=1
    echo "${cupy_times[$peer]}"
  done >"$log"
  bench "$1" --cupy "$log"
}

# The first step compiles the kernels, and each later run starts from a checkpoint.
bench_cavity() {
  local folder
  folder=$(mktemp -d)
  cavity() { bin/cavity "$folder/$1" 2048 "$2" | tee -a "$logs/bench.md" || failed=1; }
  for steps in 1 21; do CUSK_DEVICE=cpu cavity cpu "$steps"; done
  for steps in 1 1000; do cavity plain "$steps"; done
  # The same steps twice, since tracing them leaves the GPU idle for longer.
  cp -r "$folder/plain" "$folder/traced" && sync
  cavity plain 2000
  CUDA_INJECTION64_PATH=$here/lib/libcusk_activity.so cavity traced 2000
  rm -rf "$folder"
}

run_benchmarks() {
  for group in "$@"; do
    case $group in
      first-use)
        local -x CUSK_CACHE_DIR
        CUSK_CACHE_DIR=$(mktemp -d)
        bench first-use
        bench first-use
        ;;
      arrays) bench_beside_cupy arrays arrays rest ;;
      sparse) bench_beside_cupy sparse rest ;;
      solves) bench_beside_cupy solves krylov ;;
      factorizations) bench_beside_cupy factorizations rest ;;
      fft-random) bench_beside_cupy fft-random rest ;;
      cavity) bench_cavity ;;
      ranks) mpirun -n 2 bin/cusk-bench-mpi | tee -a "$logs/bench.md" || failed=1 ;;
      *) bench "$group" ;;
    esac
  done
}

run() {
  logs=$(realpath -m "${CUSK_LOGS:-$here/logs}")
  mkdir -p "$logs"
  cd "$here"
  export CUSK_REQUIRE_GPU=1 CUSK_TEST_DATA=$here/data CUSK_CACHE_DIR=$here/kernels
  export PATH=$PATH:/usr/local/cuda/bin
  export LD_LIBRARY_PATH=$here/lib:${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/usr/local/cuda/lib64:/usr/local/cuda/extras/CUPTI/lib64
  # The programs run side by side, and spinning OpenMP threads would starve each other.
  export OMP_WAIT_POLICY=passive
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  if [[ -f data.tar.gz ]]; then mkdir -p data && tar -C data -xzf data.tar.gz; fi
  bin/cusk devices

  failed=0
  started=()
  declare -A cupy_times
  for step in "$@"; do
    case $step in
      tests) run_tests ;;
      mpi-tests) run_mpi_tests ;;
      sanitize) run_sanitizers . ;;
      sanitize:*) run_sanitizers "${step#sanitize:}" ;;
      bench) run_benchmarks first-use arrays products sparse scaling solves methods preconditioners multigrid{,-cases,-scaling} factorizations direct fft-random c cavity ranks hdf5 matrix-market ;;
      bench:*) run_benchmarks "${step#bench:}" ;;
      *) usage ;;
    esac
  done
  exit "$failed"
}

usage() {
  sed -n '2,7s/^# \?//p' "$here/gpu-check.sh" >&2
  exit 2
}

case ${1:-} in
  stage) stage "${@:2}" ;;
  run) (($# > 1)) || usage; run "${@:2}" ;;
  *) usage ;;
esac
