#include <cusk/internal/reduce_ranges.hpp>

#include "amg/graph.hpp"
#include "multigrid/patch.hpp"

namespace cusk::detail::spread {
namespace {

using amg::Action;
using amg::Reals;

struct StripRows {
  explicit StripRows(const Strip& strip)
      : rows(csr::values_in<int32_t>(strip.rows)), a(strip.entries) {}

  const int32_t* rows;
  amg::Entries a;

  CUSK_HOST_DEVICE Span span(int64_t i) const { return {a.indptr[i], a.indptr[i + 1]}; }
};

struct PatchRow : StripRows {
  Action action;
  Reals x, out, b, m;
  const double *weight, *factor;

  CUSK_HOST_DEVICE double term(int64_t /*i*/, int64_t k) const {
    return a.values[k] * x[a.indices[k]];
  }

  CUSK_HOST_DEVICE double outcome(int64_t row, double sum) const {
    switch (action) {
      case Action::relax:
        return out[row] - (factor != nullptr ? *factor : 1) * (*weight * sum / m[row]);
      case Action::residual: return out[row] - sum;
      case Action::correct: return out[row] + sum;
      case Action::descend: b.set(row, b[row] + sum); return *weight * b[row] / m[row];
      default: return sum;
    }
  }

  CUSK_HOST_DEVICE void store(int64_t i, double sum) const {
    out.set(rows[i], outcome(rows[i], sum));
  }
};

struct RowNorm : StripRows {
  double* norms;
  CUSK_HOST_DEVICE double term(int64_t /*i*/, int64_t k) const { return std::fabs(a.values[k]); }
  CUSK_HOST_DEVICE void store(int64_t i, double sum) const { norms[rows[i]] = sum; }
};

Reals reals_or_none(const UntypedArray* array) {
  return array != nullptr ? Reals(*array) : Reals();
}

}  // namespace

void patch(const amg::Pass& pass, const Strip& strip, const UntypedArray& x) {
  reduce_ranges(x.buffer.device(), strip.rows.size(),
                PatchRow{StripRows(strip), pass.action, Reals(x), Reals(*pass.out),
                         reals_or_none(pass.b), reals_or_none(pass.m), pass.weight, pass.factor});
}

Array<double> strip_norms(const Strip& strip, int64_t rows) {
  auto norms = zeros<double>(rows, strip.entries.device());
  reduce_ranges(norms.device(), strip.rows.size(), RowNorm{StripRows(strip), pointer(norms)});
  return norms;
}

}  // namespace cusk::detail::spread
