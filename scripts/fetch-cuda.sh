#!/usr/bin/env bash
# Fetches the parts of the CUDA toolkit that cusk needs, as NVIDIA publishes them on PyPI.
#
#   scripts/fetch-cuda.sh FOLDER
#
# The compiler is then FOLDER/nvidia/cu13/bin/nvcc. NVIDIA's licence applies to the files.
set -euo pipefail
(($# == 1)) || { sed -n '2,6s/^# \?//p' "$0" >&2 && exit 2; }

folder=$(realpath -m "$1")
toolkit=$folder/nvidia/cu13
# lib64 comes last, so a fetch that was cut off starts again.
[[ ! -e $toolkit/lib64 ]] || exit 0

echo "Fetching NVIDIA's CUDA 13.0 toolkit into $folder"
python3 -m venv "$folder/python"
# Unless they are named, crt and nvvm come in a later version than nvcc can use.
"$folder/python/bin/pip" install -q --no-cache-dir --upgrade --target "$folder" \
  'cuda-toolkit[cccl,crt,cublas,cudart,cufft,cusolver,cusparse,nvcc,nvjitlink,nvrtc,nvtx,nvvm]==13.0.2'

# The packages have only the numbered files, and the linker asks for the plain names.
for library in "$toolkit"/lib/*.so.*; do
  ln -sf "$(basename "$library")" "${library%.so.*}.so"
done
ln -s lib "$toolkit/lib64"
