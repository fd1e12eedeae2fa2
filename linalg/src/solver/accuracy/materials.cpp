#include "solver/accuracy/materials.hpp"

#include <algorithm>

#include <cusk/core/creation.hpp>

#include "solver/accuracy/links.hpp"

namespace cusk::detail::accuracy {
namespace {

// Each band of diagonal entries spans a factor of 16, and is judged on the scale of x in it and in
// the two beside it. So a few small elements make no material of their own.
constexpr int64_t octaves_in_band = 4;
constexpr int64_t bands = 2048 / octaves_in_band;

struct RaiseBand {
  ElementMagnitudes diagonal, z, x;
  const int32_t* labels;
  int64_t* peaks;  // For each field and band, that of z and that of x.

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t band = (bits_as<int64_t>(diagonal[i]) >> 52) / octaves_in_band;
    int64_t* own = peaks + 2 * ((labels != nullptr ? labels[i] : 0) * bands + band);
    raise_bits(own[0], infinite_for_nan(z[i]));
    raise_bits(own[1], infinite_for_nan(x[i]));
  }
};

void keep_larger(void* left, const void* right, std::size_t bytes) {
  auto* own = static_cast<double*>(left);
  const std::size_t count = bytes / sizeof(double);
  for (std::size_t k = 0; k < count; ++k) {
    own[k] = std::max(own[k], static_cast<const double*>(right)[k]);
  }
}

}  // namespace

RelativeSize relative_size_by_material(const SparseOperator& a, const Fields& fields,
                                       const Vector& z, double factor, const Vector& x) {
  const Vector diagonal =
      fields.diagonal ? *fields.diagonal : Vector(csr::diagonal(a.entries(), 0));
  const auto on_device = zeros<double>(2 * bands * fields.count, x.device());
  for_each(x.device(), x.size(),
           RaiseBand{ElementMagnitudes(diagonal), ElementMagnitudes(z), ElementMagnitudes(x),
                     fields.labels ? pointer(*fields.labels) : nullptr,
                     csr::values_out<int64_t>(on_device.untyped())});
  std::vector<double> peaks = on_device.to_vector();
  if (const SharedRanks& ranks = a.space().ranks) {
    ranks->allreduce(peaks.data(), peaks.size() * sizeof(double), keep_larger);
  }
  double error = 0;
  double largest = 0;
  double local = 0;
  for (int64_t k = 0; k < fields.count * bands; ++k) {
    double scale = peaks[2 * k + 1];
    if (k % bands > 0) scale = std::max(scale, peaks[2 * k - 1]);
    if (k % bands < bands - 1) scale = std::max(scale, peaks[2 * k + 3]);
    local = std::max(local, ratio_of(peaks[2 * k], scale));
    error = std::max(error, peaks[2 * k]);
    largest = std::max(largest, scale);
  }
  return {factor * ratio_of(error, largest), factor * local};
}

}  // namespace cusk::detail::accuracy
