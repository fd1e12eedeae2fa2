#include <cusk/internal/keep_entries.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/step.hpp>

namespace cusk::detail::csr {
namespace {

struct FindInOther {
  PatternView other;
  Indices rows, columns, positions;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    positions.set(k, other.find(rows[k], columns[k]));
  }
};

void require_alike(const Matrix& a, const Matrix& b) {
  if (a.shape != b.shape) {
    throw ShapeError("the matrices have shapes " + to_string(a.shape) + " and " +
                     to_string(b.shape));
  }
  require_same_device("one matrix", a.device(), "the other", b.device());
}

}  // namespace

Matrix merge(Op op, const Matrix& a, const Matrix& b) {
  require_alike(a, b);
  if (same_pattern(a, b)) return combined(op, retained(a), {a.data}, {b.data});
  const Union both = unite(a, b);
  return combined(op, both.pattern, {a.data, both.in_a}, {b.data, both.in_b});
}

Matrix multiply_entries(const Matrix& a, const Matrix& b) {
  require_alike(a, b);
  if (same_pattern(a, b)) return combined(Op::multiply, retained(a), {a.data}, {b.data});
  const Traced shared = keep_entries(a, IsAlsoIn{view_of(b)});
  const UntypedArray in_b = rows_of(shared.pattern);
  for_each(a.device(), in_b.size(),
           FindInOther{view_of(b), to_read(in_b), to_read(shared.pattern.indices), to_write(in_b)});
  return combined(Op::multiply, shared.pattern, {a.data, shared.source}, {b.data, in_b});
}

Matrix negate(const Matrix& a) { return combined(Op::negate, retained(a), {a.data}); }

Matrix conjugate(const Matrix& a) { return combined(Op::conjugate, retained(a), {a.data}); }

Matrix scale(Op op, const Matrix& a, const UntypedArray& factor) {
  return combined(op, retained(a), {a.data}, {factor});
}

void scale_in_place(Op op, const Matrix& a, const UntypedArray& factor) {
  prepare_to_write(a.data);
  combine(op, a.data, {a.data}, {factor});
}

Matrix scale_along(int axis, const Matrix& a, const UntypedArray& factors) {
  require_vector_for(a.shape, a.device(), "d", factors, a.shape[axis]);
  const Step step(a.device(), axis == 0 ? "scale_rows" : "scale_columns");
  return combined(Op::multiply, retained(a), {a.data},
                  {contiguous(factors), axis == 0 ? rows_of(a) : a.indices});
}

}  // namespace cusk::detail::csr
