#pragma once

// The matrices that a cycle multiplies with. It is bound by memory, so the large ones are narrow.

#include <optional>
#include <variant>

#include <cusk/internal/sliced.hpp>
#include <cusk/sparse/detail/matrix.hpp>

#include "multigrid/block_matrix.hpp"

namespace cusk::detail::amg {

/// CSR, with values in the cycle's precision.
struct PlainRows {
  csr::Pattern pattern;
  UntypedArray values;
  bool is_uneven = false;  ///< Some rows are too long for a few lanes.
};

/// The same with one index for each dense block.
struct BlockRows {
  BlockPattern pattern;
  UntypedArray values;
};

/// A column's place in a word: its distance from a line, mostly that through the matrix's corners.
struct Band {
  std::uint64_t slope;  ///< Columns per row, times 2^32.
  std::int32_t least;
  std::uint32_t mask;

  CUSK_HOST_DEVICE uint32_t origin(int64_t row) const {
    return static_cast<uint32_t>((static_cast<uint64_t>(row) * slope) >> 32) + least;
  }
};

/// CSR with one word an entry. The column has the low bits. The others hold the top of a float, or
/// for a rounded prolongator, a byte that counts weight_steps.
struct NarrowRows {
  UntypedArray indptr;
  Array<std::uint32_t> words;  ///< Padded to whole groups of four.
  Band band;
  bool holds_weights;
};

/// The pattern of a sparse::Packed. Values are the top halves of floats, or in the cycle's
/// precision.
struct SlicedRows {
  SlicedPattern pattern;
  int block;
  UntypedArray values;
};

struct PackedRows {
  std::int64_t rows = 0;
  std::int64_t entries = 0;
  std::variant<PlainRows, NarrowRows, SlicedRows, BlockRows> storage;
};

struct Format {
  DType precision;
  bool is_narrow = false;  ///< If the columns allow it.
  bool is_uneven = false;
  int height = 1, width = 1;  ///< Of its dense blocks.
};

// Laying out may wait, and filling does not.

PackedRows lay_out_weights(const csr::Pattern& p, Format format);
void fill_weights(const PackedRows& packed, const csr::Matrix& p);

/// `sliced` is the packed copy of `a`, if it has one.
PackedRows lay_out_system(const csr::Pattern& a, Format format, const SlicedRows* sliced);

/// Splits scale A into the smoother's diagonal M, and the rest, which is packed. |M| is the larger
/// of the diagonal entry and `l1_share` of the row's 1-norm. M takes up the rounding of the rest,
/// so that row sums stay exact: smooth vectors would show anything else. `outside` is what other
/// ranks' columns add to each row's 1-norm.
void fill_system(const PackedRows& packed, const csr::Matrix& a, const SlicedRows* sliced,
                 double scale, double l1_share, const UntypedArray& m,
                 const double* outside = nullptr);

/// The same for a complex matrix in PlainRows. M takes all of the diagonal's imaginary part.
/// Returns M's real part.
Array<double> fill_complex_system(const PackedRows& packed, const csr::Matrix& real,
                                  const UntypedArray& imaginary, double scale, double l1_share,
                                  const UntypedArray& m, const double* outside);

}  // namespace cusk::detail::amg
