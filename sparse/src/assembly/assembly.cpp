#include <fmt/core.h>

#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/overlap.hpp>
#include <cusk/internal/step.hpp>
#include <cusk/internal/trace.hpp>
#include <cusk/sparse/assembly.hpp>

#include "formats/validate.hpp"
#include "structure/compress.hpp"

namespace cusk::detail::csr {

/// A vector's plan is that of a matrix with one column, with a start for every row.
struct AssemblyPlan {
  Compressed runs;
  Shape values_shape;
};

namespace {

Compressed compress_checked(const Shape& shape, const UntypedArray& rows,
                            const UntypedArray& columns, const Shape& each, DType index_type) {
  validate_shape(shape, index_type);
  require_same_device("rows", rows.buffer.device(), "columns", columns.buffer.device());
  const bool are_tables = each != Shape(1, 1);
  require_in_range(are_tables ? "unknowns" : "rows", rows, shape[0], "rows", INT64_MIN);
  require_in_range(are_tables ? "unknowns" : "columns", columns, shape[1], "columns", INT64_MIN);
  return compress(shape, {flat(rows), flat(columns), each[0], each[1]}, index_type);
}

void sum_into(const AssemblyPlan& plan, const UntypedArray& values, const UntypedArray& target,
              bool add) {
  const Phase phase("sparse assembly: values");
  const Device device = plan.runs.pattern.device();
  require_same_device("values", values.buffer.device(), "the plan", device);
  if (values.shape != plan.values_shape && values.shape != plan.runs.order.shape) {
    throw ShapeError(fmt::format("values has shape {}, but the plan needs {}",
                                 to_string(values.shape), to_string(plan.values_shape)));
  }
  prepare_to_write(target);
  const Step step(device, "assemble");
  const bool is_direct = target.is_contiguous() && !may_overlap(target, values);
  const UntypedArray sums = is_direct ? target : copy(target, device);
  sum_runs(sums, {contiguous(values), plan.runs.order}, plan.runs.starts, add);
  if (!is_direct) assign(target, sums);
}

}  // namespace

SharedAssembly plan_pairs(const Shape& shape, const UntypedArray& rows, const UntypedArray& columns,
                          DType index_type) {
  if (rows.shape != columns.shape) {
    throw ShapeError(fmt::format("rows has shape {} but columns has {}", to_string(rows.shape),
                                 to_string(columns.shape)));
  }
  return std::make_shared<AssemblyPlan>(
      AssemblyPlan{compress_checked(shape, rows, columns, {1, 1}, index_type), rows.shape});
}

SharedAssembly plan_elements(const Shape& shape, const UntypedArray& row_table,
                             const UntypedArray& column_table, DType index_type) {
  if (row_table.shape.size() != 2 || column_table.shape.size() != 2 ||
      row_table.shape[0] != column_table.shape[0]) {
    throw ShapeError(
        fmt::format("tables of unknowns need a row for each element, not shapes {} and {}",
                    to_string(row_table.shape), to_string(column_table.shape)));
  }
  const Shape each{row_table.shape[1], column_table.shape[1]};
  return std::make_shared<AssemblyPlan>(
      AssemblyPlan{compress_checked(shape, row_table, column_table, each, index_type),
                   {row_table.shape[0], each[0], each[1]}});
}

SharedAssembly plan_vector(int64_t size, const UntypedArray& indices) {
  checked_size(size, int64);
  require_in_range("indices", indices, size, "elements", INT64_MIN);
  Compressed runs = compress({size, 1}, {flat(indices)}, index_type_for(size));
  const UntypedArray starts = allocate(runs.starts.dtype, size + 1, indices.buffer.device());
  copy_indices(starts, runs.starts, runs.pattern.indptr);
  runs.starts = starts;
  return std::make_shared<AssemblyPlan>(AssemblyPlan{runs, indices.shape});
}

const Pattern& pattern_of(const AssemblyPlan& plan) { return plan.runs.pattern; }

void assemble(const AssemblyPlan& plan, const UntypedArray& values, const Matrix& a, bool add) {
  require_pattern("the matrix", a, plan.runs.pattern);
  sum_into(plan, values, a.data, add);
}

void assemble(const AssemblyPlan& plan, const UntypedArray& values, const UntypedArray& b,
              bool add) {
  const Pattern& column = plan.runs.pattern;
  if (b.shape != Shape(column.rows())) {
    throw ShapeError(fmt::format("the vector has shape {}, but the plan makes ({},)",
                                 to_string(b.shape), column.rows()));
  }
  require_same_device("the vector", b.buffer.device(), "the plan", column.device());
  sum_into(plan, values, b, add);
}

}  // namespace cusk::detail::csr
