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

  // For each touched row, at its first entry: b before and after the last impose.
  UntypedArray b_before, b_after;

  ReductionScratch scratch;
  Buffer state;  ///< A State.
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

// Whether a call gets what the last one left. Kernels decide that, so that a graph can.
enum class Operand : int64_t {
  fresh,
  repeated,
  lost,  // Eliminated, but not as the last call left it, so its columns are not known.
};

struct State {
  Operand operand;
  const void* values;  // Of the matrix whose columns are remembered.
};

// Elimination leaves -0 in the free rows and +0 in the fixed ones. An assembly whose couplings
// vanish gives no such signs, so the two can be told apart. A majority decides, since another
// Dirichlet overwrites the entries where their unknowns meet.
struct Findings {
  int64_t nonzeros = 0;
  int64_t other_diagonals = 0;
  int64_t votes = 0;  // Above zero if the signs are those of an elimination.

  friend CUSK_HOST_DEVICE Findings operator+(Findings a, Findings b) {
    return {a.nonzeros + b.nonzeros, a.other_diagonals + b.other_diagonals, a.votes + b.votes};
  }
};

template <class K>
struct TouchedEntries {
  Indices rows, columns, source, slots;
  K* values;
  K* remembered;

  CUSK_HOST_DEVICE bool is_in_free_row(int64_t k) const { return slots[rows[k]] < 0; }
};

template <class K>
struct InspectEntry {
  TouchedEntries<K> a;

  CUSK_HOST_DEVICE Findings operator()(int64_t k) const {
    const K value = a.values[a.source[k]];
    if (a.rows[k] == a.columns[k]) return {.other_diagonals = value == a.remembered[k] ? 0 : 1};
    if (!(value == K{})) return {.nonzeros = 1};
    const bool is_negative = bits_as<int64_t>(real_part(value)) < 0;
    if (a.is_in_free_row(k)) return {.votes = is_negative ? 1 : -1};
    return {.votes = is_negative ? -1 : 0};
  }
};

struct JudgeMatrix {
  State* state;
  const void* values;

  CUSK_HOST_DEVICE void operator()(Findings found) const {
    if (found.nonzeros > 0 || found.votes <= 0) {
      *state = {Operand::fresh, values};
    } else {
      const bool is_known = found.other_diagonals == 0 && state->values == values;
      state->operand = is_known ? Operand::repeated : Operand::lost;
    }
  }
};

template <class K>
struct Eliminate {
  TouchedEntries<K> a;
  const State* state;
  bool keeps_diagonal;
  K diagonal;

  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    if (state->operand == Operand::repeated) return;
    if (state->operand == Operand::lost) {
      // A replay cannot throw, so b will show it.
      a.remembered[k] = from_real<K>(bits_as<double>(~uint64_t{0}));
      return;
    }
    K& value = a.values[a.source[k]];
    const bool is_diagonal = a.rows[k] == a.columns[k];
    if (is_diagonal && (!keeps_diagonal || value == K{})) value = diagonal;
    a.remembered[k] = value;
    if (!is_diagonal) value = from_real<K>(a.is_in_free_row(k) ? -0.0 : 0.0);
  }
};

// Each row that the last impose changed votes on whether b still holds that change. A majority
// decides, since a load or another Dirichlet may have added to some rows.
template <class K>
struct InspectRow {
  PatternView touched;
  Indices rows, slots;
  const K *b_before, *b_after, *b;
  int64_t b_step;

  CUSK_HOST_DEVICE int64_t operator()(int64_t k) const {
    const int64_t row = rows[k];
    if (k != touched.indptr[row] || slots[row] >= 0 || b_before[k] == b_after[k]) return 0;
    return b[row * b_step] == b_after[k] ? 1 : -1;
  }
};

struct JudgeVector {
  State* state;
  CUSK_HOST_DEVICE void operator()(int64_t votes) const {
    state->operand = votes > 0 ? Operand::repeated : Operand::fresh;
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
  const State* state;
  K *b_before, *b_after;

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
    const int64_t k = touched.indptr[row];
    const bool is_fresh = state->operand == Operand::fresh;
    b_before[k] = is_fresh ? element : b_before[k] + (element - b_after[k]);
    element = b_after[k] = convert<K>(slots[row] >= 0 ? sum : convert<Wide<K>>(b_before[k]) - sum);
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
  const double diagonal = with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) -> double {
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
  const int64_t count = touched.pattern.nnz();
  const auto zeros = [&] { return zero_values(a.data.dtype, count, device); };
  const Buffer state(sizeof(State), device);
  clear(state);
  return std::make_shared<Constraints>(Constraints{PlannedPattern(a),
                                                   options.diagonal,
                                                   listed.size(),
                                                   slots,
                                                   touched,
                                                   rows_of(touched.pattern),
                                                   zeros(),
                                                   zeros(),
                                                   zeros(),
                                                   {device, count},
                                                   state});
}

void eliminate(Constraints& constraints, const Matrix& a) {
  constraints.pattern.require("the matrix", a);
  prepare_to_write(a.data);
  const Step step(a.device(), "eliminate");
  const Traced& touched = constraints.touched;
  with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) {
    const auto number = static_cast<Real<K>>(constraints.diagonal.value_or(1));
    const K diagonal = from_real<K>(number);
    const TouchedEntries<K> entries{
        to_read(constraints.rows), to_read(touched.pattern.indices),
        to_read(touched.source),   to_read(constraints.slots),
        values_out<K>(a.data),     values_out<K>(constraints.remembered)};
    auto* const state = pointer_to<State>(constraints.state);
    transform_reduce(constraints.scratch, touched.pattern.nnz(), InspectEntry<K>{entries},
                     JudgeMatrix{state, entries.values});
    for_each(a.device(), touched.pattern.nnz(),
             Eliminate<K>{entries, state, !constraints.diagonal, diagonal});
  });
  constraints.has_eliminated =
      recording_number() != 0 || download<State>(constraints.state).operand != Operand::lost;
  if (!constraints.has_eliminated) {
    throw ValueError(
        "the matrix's fixed columns are eliminated already, and this Dirichlet does not know what "
        "they were: assemble the matrix again, or keep the Dirichlet that eliminated them");
  }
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
  with_kernel_type(b.dtype, [&]<class K>(K /*type*/) {
    const Pattern& touched = constraints.touched.pattern;
    K* const b_after = values_out<K>(constraints.b_after);
    auto* const state = pointer_to<State>(constraints.state);
    transform_reduce(
        constraints.scratch, touched.nnz(),
        InspectRow<K>{view_of(touched), to_read(constraints.rows), to_read(constraints.slots),
                      values_in<K>(constraints.b_before), b_after, values_in<K>(b), b.strides[0]},
        JudgeVector{state});
    reduce_ranges(a.device(), a.rows(),
                  Impose<K>{view_of(touched), to_read(constraints.slots),
                            values_in<K>(constraints.remembered), values_in<K>(given),
                            given.shape.empty() ? 0 : given.strides[0], values_out<K>(b),
                            b.strides[0], state, values_out<K>(constraints.b_before), b_after});
  });
}

}  // namespace cusk::detail::csr
