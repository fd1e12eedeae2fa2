#!/usr/bin/env bash
# Checks that includes run one way through linalg's folders, and that the modules above it see only
# its include/ and internal/.
set -euo pipefail
cd "$(dirname "$0")/.."

# A folder may include those of a lower layer.
declare -A layer=([base]=0 [operator]=1 [factor]=2 [krylov]=2 [precond]=3 [direct]=4 [multigrid]=5
  [solver]=6 [eigen]=7)
# The layer of each header in internal/. Those that are not listed belong to base.
declare -A layer_of_internal=([distributed_rows]=1 [matrix_info]=1 [operator]=1 [surveys]=1
  [preconditioner]=3 [coarsening]=5 [option_settings]=6)

failed=0
complain() { echo "$1" >&2 && failed=1; }

while IFS=: read -r file line; do
  header=${line#*[\"<]}
  if [[ $file == linalg/src/* ]]; then
    folder=${file#linalg/src/} folder=${folder%%/*}
    [[ -v layer[$folder] ]] || { complain "$file: its folder has no layer in $0" && continue; }
    own=${layer[$folder]}
  else
    folder='' name=$(basename "$file" .hpp) own=${layer_of_internal[$name]:-0}
  fi
  if [[ $line == *'"'* ]]; then
    other=${header%%/*}
    [[ $other == "$folder" || (-n $folder && ${layer[$other]:-99} -lt $own) ]] || complain "$file may not $line"
  else
    name=$(basename "${header%>}" .hpp)
    ((${layer_of_internal[$name]:-0} <= own)) || complain "$file may not $line"
  fi
done < <(grep -rE '^#include ("|<cusk/internal/)' linalg/src linalg/internal)

# A module's quoted includes are its own files, and no CMake file may add linalg/src to its path.
while IFS=: read -r file line; do
  header=${line#*\"} header=${header%\"}
  [[ -f distributed/src/$header && $header != *..* ]] || complain "$file may not $line"
done < <(grep -r '^#include "' distributed)
! git grep -nE 'linalg/src|_internal INTERFACE .*/src' -- '*CMakeLists.txt' cmake ':!tests' ||
  complain "Only the tests may see linalg/src."
exit "$failed"
