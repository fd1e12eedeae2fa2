#include "multigrid/storage/off_diagonal.hpp"

#include <cusk/internal/reduce_ranges.hpp>

#include "base/scalars.hpp"
#include "krylov/float_cycle.hpp"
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

template <class K>
struct PatchRow : OffDiagonalRows {
  const double* imaginary;
  Action action;
  Reals x, out, b, m;
  const double *weight, *factor;

  CUSK_HOST_DEVICE K term(int64_t /*i*/, int64_t k) const {
    K entry = from_real<K>(a.values[k]);
    if constexpr (is_complex<K>) entry.im = imaginary != nullptr ? imaginary[k] : 0;
    return entry * x.get<K>(a.indices[k]);
  }

  CUSK_HOST_DEVICE K relaxed(int64_t row, K residual) const {
    return quotient(weight_at<K>(weight) * residual, m.get<K>(row));
  }

  CUSK_HOST_DEVICE K outcome(int64_t row, K sum) const {
    switch (action) {
      case Action::relax:
      case Action::stage:
        return out.get<K>(row) - (factor != nullptr ? *factor : 1) * relaxed(row, sum);
      case Action::residual: return out.get<K>(row) - sum;
      case Action::correct: return out.get<K>(row) + sum;
      case Action::descend: b.set(row, b.get<K>(row) + sum); return relaxed(row, b.get<K>(row));
      default: return sum;
    }
  }

  CUSK_HOST_DEVICE void store(int64_t i, K sum) const { out.set(rows[i], outcome(rows[i], sum)); }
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
void patch(const Pass& pass, const OffDiagonalBlock& block, const UntypedArray& x,
           const std::optional<UntypedArray>& imaginary = std::nullopt) {
  const auto run = [&]<class K>(K /*type*/) {
    reduce_ranges(x.buffer.device(), block.rows.size(),
                  PatchRow<K>{OffDiagonalRows(block),
                              imaginary ? csr::values_in<double>(*imaginary) : nullptr, pass.action,
                              Reals(x), Reals(*pass.out), reals_or_none(pass.b),
                              reals_or_none(pass.m), pass.weight, pass.factor});
  };
  if (is_complex_type(x.dtype)) return run(Complex<double>{});
  run(0.0);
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

OffDiagonalParts::OffDiagonalParts(const Halo& of_a, const csr::Pattern& a, DType vector_type)
    : a_{of_a, of_a.buffers(vector_type), find_border(a, 0, a.rows())} {}

void OffDiagonalParts::plan_transfer(const Halo& of_p) {
  p_ = Columns{of_p, of_p.buffers(a_.buffers.ghosts.dtype)};
  arrivals_ = adding_up(of_p);
}

csr::Matrix OffDiagonalParts::split(const csr::Matrix& a, double scale) {
  a_.entries = ghost_entries(a, a_.border.value(), a.rows());
  csr::scale_in_place(csr::Op::multiply, a_.entries.entries, csr::scalar_on(a.device(), scale));
  return own_block(a, *a_.border, a.rows());
}

UntypedArray OffDiagonalParts::split_imaginary(const csr::Matrix& a, double scale) {
  const OffDiagonalBlock real = a_.entries;
  UntypedArray own = split(a, scale).data;
  a_.imaginary = std::exchange(a_.entries, real).entries.data;
  return own;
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
  const Columns& columns = is_on_system(pass.action) ? a_ : p_.value();
  if (pass.action == Action::descend) {
    patch({Action::solve, nullptr, pass.x, &columns.buffers.ghosts}, r_, *pass.x);
    columns.halo.push(columns.buffers, run_own_part);
    patch(pass, arrivals_, columns.buffers.wanted);
  } else {
    columns.halo.pull(*pass.x, columns.buffers, run_own_part);
    patch(pass, columns.entries, columns.buffers.ghosts, columns.imaginary);
  }
}

}  // namespace cusk::detail::amg
