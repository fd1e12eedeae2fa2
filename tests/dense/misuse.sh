#!/usr/bin/env bash
# Mistakes that must not compile, and what the compiler says: misuse.sh CXX SOURCE_DIR
set -euo pipefail
compiler=$1 source=$2

refused() {
  local cause=$1 said
  if said=$("$compiler" -std=c++20 -fsyntax-only -I"$source/core/include" \
    -I"$source/dense/include" -I"$source/fft/include" -x c++ - 2>&1 <<<"#include <cusk/dense.hpp>
#include <cusk/fft.hpp>
using namespace cusk;
void f(Array<double> x, Array<int> i, Array<const double> c, Array<std::complex<double>> z) { $2 }"); then
    echo "compiled: $2" >&2
    exit 1
  fi
  grep -q -- "$cause" <<<"$said" || { echo "no \"$cause\" for $2: $said" >&2 && exit 1; }
}

refused 'use auto x = eval' 'auto r = c - x; x += 1; norm(r);'
refused 'use auto x = eval' 'auto r = c - x; Array<double> y = r;'
refused 'use auto x = eval' 'auto r = c - x; x += 2 * r;'
refused 'cannot be written' 'c += 1;'
refused 'drop imaginary parts' 'x.assign(z * 2);'
refused 'does not fit the target' 'i /= 2;'
refused 'does not fit the target' 'ones<unsigned>(1) += i;'
refused 'maximum(a, b)' 'using namespace std; max(x, x);'
refused 'not defined for this element type' 'x = x & 1;'
refused 'no matching function' 'norm(x, {1, 2});'
refused 'no matching function' 'fft::fftn(x, {2, 2});'

# Each options struct has the field that refuses values by position.
unguarded=$(grep -rhA1 --include='*.hpp' -E '^struct \w*Options \{' "$source"/*/include |
  grep -vE '^(--|struct )|detail::ByName by_name' || true)
[[ -z $unguarded ]] || { echo "an options struct starts with: $unguarded" >&2 && exit 1; }
