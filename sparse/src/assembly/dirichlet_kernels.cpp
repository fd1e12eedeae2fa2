#include <string>

#include <cusk/internal/atomics.hpp>
#include <cusk/internal/keep_entries.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/overlap.hpp>
#include <cusk/internal/reduce_ranges.hpp>
#include <cusk/internal/step.hpp>
#include <cusk/sparse/dirichlet.hpp>

#include "formats/validate.hpp"

namespace cusk::detail::csr {

struct Constraints {
  PlannedPattern pattern;
  std::optional<double> diagonal;
  int64_t listed;
  UntypedArray slots;       ///< Each unknown's last place in the list, or -1.
  Traced touched;           ///< The entries in fixed rows and columns.
  UntypedArray rows;        ///< Theirs.
  UntypedArray remembered;  ///< Their values before elimination; on the diagonal, after.
  bool has_eliminated = false;
};

namespace {

struct ClaimSlot {
  Indices unknowns;
  int64_t* slots;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    if (unknowns[k] >= 0) raise_to(slots[unknowns[k]], k);
  }
};

struct LacksDiagonal {
  PatternView a;
  Indices unknowns;
  CUSK_HOST_DEVICE bool operator()(int64_t k) const {
    return unknowns[k] >= 0 && a.find(unknowns[k], unknowns[k]) < 0;
  }
};

struct IsTouched {
  Indices slots;
  CUSK_HOST_DEVICE bool operator()(int64_t row, int64_t column, int64_t /*k*/) const {
    return slots[row] >= 0 || slots[column] >= 0;
  }
};

template <class K>
struct Eliminate {
  Indices rows, columns, source;
  bool keeps_diagonal;
  K diagonal;
  K* values;
  K* remembered;

  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    K& value = values[source[k]];
    const bool is_diagonal = rows[k] == columns[k];
    if (is_diagonal && (!keeps_diagonal || value == K{})) value = diagonal;
    remembered[k] = value;
    if (!is_diagonal) value = K{};
  }
};

// A fixed row has one term, on its diagonal.
template <class K>
struct Impose {
  PatternView touched;
  Indices slots;
  const K* remembered;
  const K* values;
  int64_t value_step;
  K* b;
  int64_t b_step;

  CUSK_HOST_DEVICE Span span(int64_t row) const {
    if (slots[row] < 0) return {touched.indptr[row], touched.indptr[row + 1]};
    const int64_t k = touched.place(row, row);
    return {k, k + 1};
  }
  CUSK_HOST_DEVICE Wide<K> term(int64_t /*row*/, int64_t k) const {
    return convert<Wide<K>>(remembered[k]) *
           convert<Wide<K>>(values[slots[touched.indices[k]] * value_step]);
  }
  CUSK_HOST_DEVICE void store(int64_t row, Wide<K> sum) const {
    if (touched.length(row) == 0) return;
    K& element = b[row * b_step];
    element = convert<K>(slots[row] >= 0 ? sum : convert<Wide<K>>(element) - sum);
  }
};

}  // namespace

std::shared_ptr<Constraints> plan_constraints(const Matrix& a, const UntypedArray& unknowns,
                                              const sparse::DirichletOptions& options) {
  const Device device = a.device();
  require_square(a, "Dirichlet");
  require_one_dimensional("unknowns", unknowns);
  require_same_device("unknowns", unknowns.buffer.device(), "the matrix", device);
  require_in_range("unknowns", unknowns, a.rows(), "rows", INT64_MIN);
  const double diagonal = with_scalar_type(a.data.dtype, [&]<class K>(K /*type*/) -> double {
    return static_cast<Real<K>>(options.diagonal.value_or(1));
  });
  if (diagonal == 0 || !std::isfinite(diagonal)) {
    throw ValueError("the diagonal of fixed rows must be finite in A's precision, and not zero");
  }
  const UntypedArray listed = contiguous(unknowns);
  if (const auto k =
          find_first(device, listed.size(), LacksDiagonal{view_of(a), to_read(listed)})) {
    throw ValueError("unknowns[" + std::to_string(*k) +
                     "] = " + std::to_string(element(listed, *k)) +
                     " has no stored diagonal entry; setdiag(A.diagonal()) stores them all");
  }
  const UntypedArray slots = counting(a.rows(), int64, device, -1, 0);
  for_each(device, listed.size(), ClaimSlot{to_read(listed), values_out<int64_t>(slots)});
  const Traced touched = keep_entries(a, IsTouched{to_read(slots)});
  return std::make_shared<Constraints>(
      Constraints{PlannedPattern(a), options.diagonal, listed.size(), slots, touched,
                  rows_of(touched.pattern), allocate(a.data.dtype, touched.pattern.nnz(), device)});
}

void eliminate(Constraints& constraints, const Matrix& a) {
  constraints.pattern.require("the matrix", a);
  prepare_to_write(a.data);
  const Step step(a.device(), "eliminate");
  const Traced& touched = constraints.touched;
  with_scalar_type(a.data.dtype, [&]<class K>(K /*type*/) {
    const auto number = static_cast<Real<K>>(constraints.diagonal.value_or(1));
    const K diagonal = from_real<K>(number);
    for_each(a.device(), touched.pattern.nnz(),
             Eliminate<K>{to_read(constraints.rows), to_read(touched.pattern.indices),
                          to_read(touched.source), !constraints.diagonal, diagonal,
                          values_out<K>(a.data), values_out<K>(constraints.remembered)});
  });
  constraints.has_eliminated = true;
}

void impose(const Constraints& constraints, const UntypedArray& values, const UntypedArray& b) {
  const Pattern& a = constraints.pattern;
  if (!constraints.has_eliminated) {
    throw ValueError("impose needs the columns from eliminate first");
  }
  require_vector_for(a.shape, a.device(), "b", b, a.rows());
  require_same_device("values", values.buffer.device(), "the matrix", a.device());
  if (!values.shape.empty() && values.shape != Shape(constraints.listed)) {
    throw ShapeError("values has shape " + to_string(values.shape) + ", but " +
                     std::to_string(constraints.listed) + " unknowns are listed");
  }
  prepare_to_write(b);
  const Step step(a.device(), "impose");
  const UntypedArray given = may_overlap(values, b) ? copy(values, a.device()) : values;
  with_scalar_type(b.dtype, [&]<class K>(K /*type*/) {
    reduce_ranges(
        a.device(), a.rows(),
        Impose<K>{view_of(constraints.touched.pattern), to_read(constraints.slots),
                  values_in<K>(constraints.remembered), values_in<K>(given),
                  given.shape.empty() ? 0 : given.strides[0], values_out<K>(b), b.strides[0]});
  });
}

}  // namespace cusk::detail::csr
