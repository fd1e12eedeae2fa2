#pragma once

// Walks the rows of a matrix of doubles with 32-bit indices. For files listed as KERNELS.

#include <cusk/core/creation.hpp>
#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/row_teams.hpp>
#include <cusk/internal/sample.hpp>

namespace cusk::detail {

/// Positions are unsigned, so that stepping past the last one cannot overflow.
using Position = uint32_t;

struct CsrGraph {
  CsrGraph() = default;
  explicit CsrGraph(const csr::Pattern& a)
      : indptr(csr::values_in<Position>(a.indptr)), indices(csr::values_in<int32_t>(a.indices)) {}

  const Position* indptr;
  const int32_t* indices;

  /// Calls `work(position, column, fetch(position, column))` for this lane's share of the row. On a
  /// GPU, a batch's loads are all in flight before the first is used.
  template <class Load, class Work>
  CUSK_HOST_DEVICE void each(int64_t row, const Lanes& lanes, const Load& fetch,
                             const Work& work) const {
#ifdef __CUDA_ARCH__
    constexpr int batch = 8;
#else
    constexpr int batch = 1;
#endif
    const Position last = indptr[row + 1];
    const Position step = lanes.count;
    CUSK_NO_UNROLL
    for (Position k = indptr[row] + lanes.lane; k < last; k += batch * step) {
      int32_t columns[batch] = {};
      decltype(fetch(k, 0)) fetched[batch] = {};
      CUSK_UNROLL
      for (int n = 0; n < batch; ++n) {
        if (k + n * step < last) columns[n] = indices[k + n * step];
      }
      CUSK_UNROLL
      for (int n = 0; n < batch; ++n) {
        if (k + n * step < last) fetched[n] = fetch(k + n * step, columns[n]);
      }
      CUSK_UNROLL
      for (int n = 0; n < batch; ++n) {
        if (k + n * step < last) work(k + n * step, columns[n], fetched[n]);
      }
    }
  }

  /// With each entry's element of `of_entries`.
  template <class Item, class Work>
  CUSK_HOST_DEVICE void each(int64_t row, const Lanes& lanes, const Item* of_entries,
                             const Work& work) const {
    each(
        row, lanes, [of_entries](Position k, int32_t /*j*/) { return of_entries[k]; }, work);
  }

  template <class Work>
  CUSK_HOST_DEVICE void each(int64_t row, const Lanes& lanes, const Work& work) const {
    each(row, lanes, indices, [&](Position k, int32_t j, int32_t /*same*/) { work(k, j); });
  }

  /// The entry's position, or -1.
  CUSK_HOST_DEVICE int64_t find(int64_t row, int64_t column) const {
    const int64_t last = indptr[row + 1];
    const int64_t k = lower_bound(indices, indptr[row], last, column);
    return k < last && indices[k] == column ? k : -1;
  }
};

struct HasEntries {
  CsrGraph a;
  CUSK_HOST_DEVICE bool operator()(int64_t i) const { return a.indptr[i + 1] > a.indptr[i]; }
};

struct CsrEntries : CsrGraph {
  explicit CsrEntries(const csr::Matrix& a) : CsrGraph(a), values(csr::values_in<double>(a.data)) {}
  const double* values;
};

inline RowTeams teams_for(const csr::Pattern& a, int per_lane = 8) {
  return RowTeams::of(a.device(), a.rows(), a.nnz(), per_lane);
}

/// An entry's value, and something of its column.
template <class Item>
struct Beside {
  double value;
  Item of_column;
};

/// An array of floats or of doubles, for kernels whose speed does not depend on it. A complex
/// element counts as two, unless it is read or written as a Complex.
struct Reals {
  explicit Reals(const UntypedArray& array)
      : data(array.data()), wide(array.dtype.alignment() == 8) {}
  Reals() = default;

  void* data = nullptr;
  bool wide = false;

  CUSK_HOST_DEVICE double operator[](int64_t i) const {
    return wide ? static_cast<const double*>(data)[i] : static_cast<const float*>(data)[i];
  }
  CUSK_HOST_DEVICE void set(int64_t i, double value) const {
    if (wide) {
      static_cast<double*>(data)[i] = value;
    } else {
      static_cast<float*>(data)[i] = static_cast<float>(value);
    }
  }

  template <class K>
  CUSK_HOST_DEVICE K get(int64_t i) const {
    if constexpr (is_complex<K>) {
      return {(*this)[2 * i], (*this)[2 * i + 1]};
    } else {
      return (*this)[i];
    }
  }
  CUSK_HOST_DEVICE void set(int64_t i, Complex<double> value) const {
    set(2 * i, value.re);
    set(2 * i + 1, value.im);
  }
};

/// An array of any of the four scalar types. A real one takes only the real part of what is set.
struct Scalars {
  explicit Scalars(const UntypedArray& array)
      : parts(array), has_two_parts(array.dtype.kind == DType::Kind::complex) {}

  Reals parts;
  bool has_two_parts;

  CUSK_HOST_DEVICE Complex<double> operator[](int64_t i) const {
    return has_two_parts ? parts.get<Complex<double>>(i) : Complex<double>{parts[i], 0};
  }
  CUSK_HOST_DEVICE double size(int64_t i) const {
    return has_two_parts ? magnitude((*this)[i]) : std::fabs(parts[i]);
  }
  CUSK_HOST_DEVICE void set(int64_t i, Complex<double> value) const {
    has_two_parts ? parts.set(i, value) : parts.set(i, value.re);
  }
};

struct RowSums {
  Complex<double> diagonal;
  double rest;  ///< Of the other entries' magnitudes.
};

/// A matrix of any scalar type.
struct ScalarEntries : CsrGraph {
  explicit ScalarEntries(const csr::Matrix& a) : CsrGraph(a), values(a.data) {}
  Scalars values;

  CUSK_HOST_DEVICE Complex<double> at(int64_t row, int64_t column) const {
    const int64_t k = find(row, column);
    return k < 0 ? Complex<double>{} : values[k];
  }

  /// Every lane gets them.
  CUSK_HOST_DEVICE RowSums sums(int64_t row, const Lanes& lanes) const {
    RowSums own{};
    for (Position k = indptr[row] + lanes.lane; k < indptr[row + 1]; k += lanes.count) {
      const double size = values.size(k);
      if (indices[k] == row) {
        own.diagonal = values[k];
      } else {
        own.rest += size;
      }
    }
    return {{lanes.sum(own.diagonal.re), lanes.sum(own.diagonal.im)}, lanes.sum(own.rest)};
  }
};

/// From counts for `csr::scan`, with room for the indices. Waits.
inline csr::Pattern pattern_from_counts(const Shape& shape, const UntypedArray& counts) {
  const int64_t nnz = csr::scan(counts);
  return {shape, csr::converted(counts, csr::int32),
          allocate(csr::int32, nnz, counts.buffer.device())};
}

}  // namespace cusk::detail
