#pragma once

#include <cstdint>
#include <initializer_list>

#include <cusk/core/creation.hpp>
#include <cusk/internal/halo/parts.hpp>

namespace cusk::detail {

/// 32-bit local numbers for some of all ranks' indices: first this rank's own, and then others',
/// the ghosts, in rising order. Negative numbers stand for none, and stay so.
struct Numbering {
  int64_t first = 0;
  int64_t own = 0;
  Array<int64_t> ghosts{};

  /// With just the ghosts that occur among these global indices. Waits.
  static Numbering covering(int64_t first, int64_t own,
                            std::initializer_list<UntypedArray> indices);

  static Numbering without_ghosts(int64_t first, int64_t own, Device device) {
    return {first, own, empty<int64_t>(0, device)};
  }

  int64_t size() const { return own + ghosts.size(); }

  /// int32, and -1 for an index that has no number here.
  UntypedArray local(const UntypedArray& global_indices) const;

  /// int64.
  UntypedArray global(const UntypedArray& local_indices) const;

  /// Writes the numbers that `other` has for ours. It has the same own indices.
  void translate(const UntypedArray& local_indices, const Numbering& other,
                 const UntypedArray& target) const;
};

/// A rank's rows, with 32-bit indices that count its columns by a Numbering.
struct LocalRows {
  csr::Matrix entries;
  Numbering columns;
};

}  // namespace cusk::detail
