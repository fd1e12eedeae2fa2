#pragma once

// The error estimate's passes over vectors. Those that return a value wait, and take in
// all ranks.

#include "base/vector_scratch.hpp"
#include "operator/fast_operator.hpp"

namespace cusk::detail::accuracy {

void take_magnitudes(const Vector& v, const Array<double>& magnitudes);

double largest_of(const Array<const double>& v, const Space& space);

/// The largest magnitude over the least that is not zero, once each has had `damp` added as a
/// second component.
double span_of(const Vector& v, const Space& space, double damp = 0);

/// An error e, as a share of x.
struct RelativeSize {
  double overall;  ///< max |e| / max |x|.

  /// No less than that. Where it passes the caller's `enough`, so does every unknown on the scale
  /// of its subsystem.
  double local;
};

/// Of e = factor z, in one pass. An unknown is compared with itself, and only if its error is then
/// above `enough`, with its strongly linked neighbours in `a`.
RelativeSize relative_size(const VectorScratch& scratch, const csr::Matrix& a, const Vector& z,
                           double factor, const Vector& x, double enough);

/// errors = max(errors, factor |v| / divisors). Without divisors they are one. A NaN counts as
/// infinite.
void raise_errors(const Array<double>& errors, double factor, const Vector& v,
                  const std::optional<Array<double>>& divisors = {});

/// The largest of errors / scales, where 0 / 0 is zero.
double largest_ratio(const Array<const double>& errors, const Array<const double>& scales,
                     const Space& space);

/// Zeroes r where it is at most `share` of the scale, and returns whether that changed it.
bool drop_negligible(const Vector& r, const Array<const double>& scales, double share,
                     const Space& space);

/// Adds d to the unevaluated sum high + low, and leaves high as that sum, rounded.
void accumulate(const Vector& high, const Vector& low, const Vector& d);

/// Random values from zero to half the scales. Their mean reaches a smooth mode, and their scatter
/// any other.
void draw_displacement(const Array<const double>& scales, const Vector& d);

/// About the size of each row, from a few products with random vectors. With an x, that of the
/// row's terms in A x.
Array<double> probe_row_sizes(const FastOperator& a, const std::optional<Vector>& x = {});

}  // namespace cusk::detail::accuracy
