#include <algorithm>
#include <complex>
#include <mutex>

#include <fmt/core.h>

#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/cuda_built.hpp>
#include <cusk/internal/launch.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/overlap.hpp>
#include <cusk/internal/step.hpp>
#include <cusk/sparse/construct.hpp>
#include <cusk/sparse/triangular.hpp>

#include "formats/validate.hpp"
#include "triangular/substitution.hpp"

namespace cusk::detail::csr {
namespace {

template <class T>
void substitute(const PatternView& a, const T* values, bool lower, const T* b, T* x) {
  for (int64_t step = 0; step < a.rows; ++step) {
    const int64_t row = lower ? step : a.rows - 1 - step;
    const int64_t diagonal = lower ? a.indptr[row + 1] - 1 : a.indptr[row];
    T rest = b[row];
    for (int64_t k = a.indptr[row]; k < a.indptr[row + 1]; ++k) {
      if (k != diagonal) rest -= values[k] * x[a.indices[k]];
    }
    x[row] = rest / values[diagonal];
  }
}

class CpuSubstitution final : public Substitution {
 public:
  CpuSubstitution(Matrix triangle, bool lower) : a_(std::move(triangle)), lower_(lower) {}

  void solve(const UntypedArray& b, const UntypedArray& x) override {
    with_scalar_type(b.dtype, [&]<class T>(T /*type*/) {
      launch_on_cpu(1, [a = view_of(a_), values = values_in<T>(a_.data), lower = lower_,
                        from = values_in<T>(b), to = values_out<T>(x)](int64_t /*block*/) {
        substitute(a, values, lower, from, to);
      });
    });
  }

 private:
  Matrix a_;
  bool lower_;
};

Matrix triangle_of(const Matrix& a, const sparse::TriangularOptions& options) {
  require_square(a, "a triangular solve");
  Matrix part = triangle(a, 0, options.lower);
  if (options.unit_diagonal) {
    return with_diagonal(part, converted_values(scalar_on(a.device(), 1.0), a.data.dtype), 0);
  }
  // A row's length tells whether its diagonal entry outlived the zeros.
  const Matrix pivots = without_zeros(diags({diagonal(a, 0)}, {0}, a.shape, a.index_type()));
  if (pivots.nnz() == a.rows()) return part;
  const auto kept = Array<int64_t>(converted(pivots.indptr, int64)).to_vector();
  throw LinAlgError(fmt::format("the triangle is singular: its diagonal is zero in row {}",
                                std::ranges::adjacent_find(kept) - kept.begin()));
}

}  // namespace

class TriangularSolver {
 public:
  TriangularSolver(const Matrix& a, const sparse::TriangularOptions& options) : options_(options) {
    start_anew(triangle_of(a, options));
  }

  void update(const Matrix& a) {
    const Matrix next = triangle_of(a, options_);
    const std::lock_guard lock(mutex_);
    if (!same_pattern(next, triangle_)) return start_anew(next);
    assign(triangle_.data, next.data);
    substitution_->refresh();
  }

  void solve(const UntypedArray& b, const UntypedArray& x) {
    const std::lock_guard lock(mutex_);
    const Device device = triangle_.device();
    const int64_t n = triangle_.rows();
    if (b.shape.empty() || b.shape.size() > 2 || b.shape[0] != n || x.shape != b.shape) {
      throw ShapeError(fmt::format("b has shape {} and x {}, but the matrix has shape {}",
                                   to_string(b.shape), to_string(x.shape),
                                   to_string(triangle_.shape)));
    }
    require_same_device("b", b.buffer.device(), "the matrix", device);
    require_same_device("x", x.buffer.device(), "the matrix", device);
    prepare_to_write(x);
    if (b.size() == 0) return;

    const Step step(device, "triangular solve");
    const bool has_columns = b.shape.size() == 2;
    const UntypedArray given = has_columns && may_overlap(b, x) ? copy(b, device) : b;
    const UntypedArray solution = allocate(b.dtype, n, device);
    for (int64_t j = 0; j < (has_columns ? b.shape[1] : 1); ++j) {
      const auto column = [&](const UntypedArray& all) {
        return has_columns ? subscript(all, {Slice{}, j}) : all;
      };
      substitution_->solve(copy(column(given), device), solution);
      assign(column(x), solution);
    }
  }

 private:
  void start_anew(const Matrix& triangle) {
    if (triangle.device().is_cpu() || triangle.rows() == 0) {
      substitution_ = std::make_unique<CpuSubstitution>(triangle, options_.lower);
    } else if constexpr (cuda_built) {
      substitution_ = substitution_on_gpu(triangle, options_.lower);
    }
    triangle_ = triangle;
  }

  sparse::TriangularOptions options_;
  std::mutex mutex_;
  Matrix triangle_;
  std::unique_ptr<Substitution> substitution_;
};

std::shared_ptr<TriangularSolver> analyse(const Matrix& a,
                                          const sparse::TriangularOptions& options) {
  return std::make_shared<TriangularSolver>(a, options);
}

void update(TriangularSolver& solver, const Matrix& a) { solver.update(a); }

void solve(TriangularSolver& solver, const UntypedArray& b, const UntypedArray& x) {
  solver.solve(b, x);
}

}  // namespace cusk::detail::csr
