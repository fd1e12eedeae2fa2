#include "multigrid/storage/off_diagonal.hpp"

#include <cusk/internal/reduce_ranges.hpp>

#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

struct OffDiagonalRows {
  explicit OffDiagonalRows(const OffDiagonalBlock& block)
      : rows(csr::values_in<int32_t>(block.rows)), a(block.entries) {}

  const int32_t* rows;
  CsrEntries a;

  CUSK_HOST_DEVICE Span span(int64_t i) const { return {a.indptr[i], a.indptr[i + 1]}; }
};

struct PatchRow : OffDiagonalRows {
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

struct RowNorm : OffDiagonalRows {
  double* norms;
  CUSK_HOST_DEVICE double term(int64_t /*i*/, int64_t k) const { return std::fabs(a.values[k]); }
  CUSK_HOST_DEVICE void store(int64_t i, double sum) const { norms[rows[i]] = sum; }
};

Reals reals_or_none(const UntypedArray* array) {
  return array != nullptr ? Reals(*array) : Reals();
}

// Adds to a pass's outcome what the block's entries, which are doubles, do with x. For
// Action::solve it only writes their product.
void patch(const Pass& pass, const OffDiagonalBlock& block, const UntypedArray& x) {
  reduce_ranges(x.buffer.device(), block.rows.size(),
                PatchRow{OffDiagonalRows(block), pass.action, Reals(x), Reals(*pass.out),
                         reals_or_none(pass.b), reals_or_none(pass.m), pass.weight, pass.factor});
}

// The matrix that adds each item that a halo's ghosts send back to its own element.
OffDiagonalBlock adding_up(const Halo& halo) {
  const UntypedArray& targets = halo.wanted();
  const Device device = targets.buffer.device();
  const csr::Matrix from_each{csr::Pattern{{targets.size(), halo.numbering().own},
                                           csr::counting(targets.size() + 1, csr::int32, device),
                                           targets},
                              ones<double>(targets.size(), device).untyped()};
  const csr::Matrix to_each = csr::transpose(from_each);
  return ghost_entries(to_each, find_border(to_each, 0, 0), 0);
}

}  // namespace

OffDiagonalParts::OffDiagonalParts(const Halo& of_a, const csr::Pattern& a, DType precision)
    : a_{of_a, of_a.buffers(precision), find_border(a, 0, a.rows())} {}

void OffDiagonalParts::plan_transfer(const Halo& of_p) {
  p_ = Columns{of_p, of_p.buffers(a_.buffers.ghosts.dtype)};
  arrivals_ = adding_up(of_p);
}

csr::Matrix OffDiagonalParts::split(const csr::Matrix& a, double scale) {
  a_.entries = ghost_entries(a, a_.border.value(), a.rows());
  csr::scale_in_place(csr::Op::multiply, a_.entries.entries, csr::scalar_on(a.device(), scale));
  return own_block(a, *a_.border, a.rows());
}

Interpolation::Operators OffDiagonalParts::split(const Interpolation::Operators& operators) {
  Columns& p = p_.value();
  const int64_t own = p.halo.numbering().own;
  const Device device = operators.p.device();
  if (!p.border) p.border = find_border(operators.p, 0, own);
  p.entries = ghost_entries(operators.p, *p.border, own);
  const csr::Matrix for_ghosts = rows_from(operators.r, own);
  r_ = {csr::counting(for_ghosts.rows(), csr::int32, device),
        csr::Matrix{for_ghosts, copy(for_ghosts.data, device)}};
  return {own_block(operators.p, *p.border, own), top_rows(operators.r, own)};
}

Array<double> OffDiagonalParts::row_norms() const {
  auto norms = zeros<double>(a_.halo.numbering().own, a_.entries.entries.device());
  reduce_ranges(norms.device(), a_.entries.rows.size(),
                RowNorm{OffDiagonalRows(a_.entries), pointer(norms)});
  return norms;
}

UntypedArray OffDiagonalParts::add_to_owners(const UntypedArray& coarse) const {
  const Halo& halo = p_.value().halo;
  const int64_t own = halo.numbering().own;
  add_product(
      arrivals_,
      halo.ranks()->exchanged(halo.route().reversed(), csr::part(coarse, own, coarse.size() - own)),
      coarse);
  return csr::part(coarse, 0, own);
}

void OffDiagonalParts::run(const Pass& pass) const {
  const auto run_own_part = [&] { run_passes({&pass, 1}); };
  const Columns& columns =
      pass.action == Action::relax || pass.action == Action::residual ? a_ : p_.value();
  if (pass.action == Action::descend) {
    patch({Action::solve, nullptr, pass.x, &columns.buffers.ghosts}, r_, *pass.x);
    columns.halo.push(columns.buffers, run_own_part);
    patch(pass, arrivals_, columns.buffers.wanted);
  } else {
    columns.halo.pull(*pass.x, columns.buffers, run_own_part);
    patch(pass, columns.entries, columns.buffers.ghosts);
  }
}

}  // namespace cusk::detail::amg
