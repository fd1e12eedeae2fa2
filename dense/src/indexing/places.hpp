#pragma once

#include <cusk/dense/indexing.hpp>

#include "arrays/axes.hpp"

namespace cusk::detail::dense {

/// Elements of an array, chosen along the axes from `first` up to `last`. The axes of `offsets`
/// take the place of those.
struct Places {
  UntypedArray array;
  int first;
  int last;
  Term offsets;
  bool distinct = false;

  Shape shape() const;
  Term read() const;

  /// The last of equal places counts.
  void write(const Term& values) const;
  void add(const Term& values) const;
};

/// Indices count through the axes from `first` up to `last` in row-major order.
Places places_at(const UntypedArray& array, int first, int last, const Term& indices,
                 IndexMode mode);

/// Of a mask over the axes from `first` on. Waits.
Places places_under(const UntypedArray& array, int first, const Term& mask);

}  // namespace cusk::detail::dense
