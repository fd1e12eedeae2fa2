#pragma once

// Contiguous arrays of indices, whose width is known only at run time. The branch on it is the same
// in every thread and costs next to nothing, and it halves the kernels to compile.

#include <bit>
#include <optional>

#include <cusk/internal/portable.hpp>
#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail::csr {

inline constexpr DType int32 = dtype_of<int32_t>();
inline constexpr DType int64 = dtype_of<int64_t>();

/// Such an array as a kernel sees it.
struct Indices {
  void* data = nullptr;
  bool wide = false;

  CUSK_HOST_DEVICE int64_t operator[](int64_t i) const {
    return wide ? static_cast<const int64_t*>(data)[i] : static_cast<const int32_t*>(data)[i];
  }
  CUSK_HOST_DEVICE void set(int64_t i, int64_t value) const {
    if (wide) {
      static_cast<int64_t*>(data)[i] = value;
    } else {
      static_cast<int32_t*>(data)[i] = static_cast<int32_t>(value);
    }
  }

  /// For an array that is left out where it would hold 0, 1, 2 and so on.
  CUSK_HOST_DEVICE int64_t or_identity(int64_t i) const { return data == nullptr ? i : (*this)[i]; }
};

inline Indices to_read(const UntypedArray& array) {
  return {const_cast<std::byte*>(array.data_to_read()), array.dtype.bytes == 8};
}
inline Indices to_write(const UntypedArray& array) {
  return {array.data(), array.dtype.bytes == 8};
}

struct PatternView {
  int64_t rows;
  Indices indptr;
  Indices indices;

  CUSK_HOST_DEVICE int64_t length(int64_t row) const { return indptr[row + 1] - indptr[row]; }

  /// The position of the row's first entry that is not left of `column`.
  CUSK_HOST_DEVICE int64_t place(int64_t row, int64_t column) const {
    return lower_bound(indices, indptr[row], indptr[row + 1], column);
  }

  /// The entry's position, or -1.
  CUSK_HOST_DEVICE int64_t find(int64_t row, int64_t column) const {
    const int64_t k = place(row, column);
    return k < indptr[row + 1] && indices[k] == column ? k : -1;
  }
};

inline PatternView view_of(const Pattern& a) {
  return {a.rows(), to_read(a.indptr), to_read(a.indices)};
}

/// Enough for every number up to `largest`.
inline int bits_for(int64_t largest) {
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(greater<int64_t>(largest, 0))));
}
inline DType index_type_for(int64_t largest) { return largest > INT32_MAX ? int64 : int32; }

/// A view of `count` elements of a one-dimensional array.
inline UntypedArray part(const UntypedArray& array, int64_t first, int64_t count) {
  return subscript(array, {slice(first, first + count)});
}

inline UntypedArray flat(const UntypedArray& array) {
  return reshape(contiguous(array), array.size());
}

/// Waits.
int64_t element(const UntypedArray& indices, int64_t position);

UntypedArray counting(int64_t count, DType dtype, Device device, int64_t start = 0,
                      int64_t step = 1);

/// target[i] = source[positions[i]] + shift. Without positions, source[i] + shift.
void copy_indices(const UntypedArray& target, const UntypedArray& source,
                  const UntypedArray& positions = {}, int64_t shift = 0);

/// A copy, whose values must fit.
UntypedArray converted(const UntypedArray& indices, DType dtype);

/// int64, with one spare element for `scan`.
inline UntypedArray new_counts(int64_t count, Device device) {
  return allocate(int64, count + 1, device);
}

/// Turns counts into offsets, and returns their total. Waits.
int64_t scan(const UntypedArray& counts);

/// The segment of each of the `count` positions that `offsets` divides.
UntypedArray labels_of(const UntypedArray& offsets, int64_t count);
inline UntypedArray rows_of(const Pattern& a) { return labels_of(a.indptr, a.nnz()); }

/// The inverse.
UntypedArray offsets_of(const UntypedArray& sorted_labels, int64_t segments, DType dtype);

struct Sorted {
  UntypedArray keys;
  UntypedArray order;  ///< Of the keys' type.
};

/// Stable. The keys lie from 0 to `largest`, and are overwritten. Does not wait.
Sorted sort_keys(const UntypedArray& keys, int64_t largest);

/// The first position whose value is outside [low, high). Waits.
std::optional<int64_t> find_outside(const UntypedArray& indices, int64_t low, int64_t high);

/// The first position at which two arrays of one length differ. Waits, unless they are the same.
std::optional<int64_t> find_difference(const UntypedArray& a, const UntypedArray& b);

/// Waits, unless their arrays are the same.
bool same_pattern(const Pattern& a, const Pattern& b);

/// For a new matrix to hold: a copy if it is borrowed, since the lender may take it back.
Pattern retained(const Pattern& a);

}  // namespace cusk::detail::csr
