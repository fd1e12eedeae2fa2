#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include <cusk/internal/csr_indices.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/linalg/hierarchy.hpp>
#include <cusk/linalg/options.hpp>

#include "operator/float_cycle.hpp"
#include "precond/inspection.hpp"

namespace cusk::detail {

inline constexpr int most_sweeps = 8;

inline constexpr int largest_block = 32;

/// What tells how much of an error a multigrid cycle sees.
struct CycleFacts {
  bool is_rescaled;
  bool is_rescaled_by_guess;  ///< Not exactly, so its smooth vector may miss a jump.
  bool may_be_scaled;         ///< If it was not rescaled: A shows faint signs of scaling.
  bool is_scalar;             ///< It has neither blocks nor near-null vectors.
  std::int64_t null_pivots;   ///< On this rank.
};

/// One kind of preconditioner. By the end of the first refresh it has done the symbolic work, and
/// taken all its memory.
template <class T>
class Approximation {
 public:
  virtual ~Approximation() = default;

  /// Does the numeric work on a matrix of the same shape, or returns false if that needs other
  /// symbolic work. May wait.
  virtual bool refresh(const Inspection<T>& a) = 0;

  virtual void apply(const Array<const T>& x, const Array<T>& y) const = 0;
  virtual std::optional<Array<T>> as_diagonal() const { return std::nullopt; }
  virtual std::optional<FloatCycle> as_float_cycle() const { return std::nullopt; }
  virtual linalg::Hierarchy hierarchy() const { return {}; }

  /// Waits.
  virtual std::optional<CycleFacts> cycle_facts() const { return std::nullopt; }

  /// The sizes of what a refresh holds for a while, if that is much.
  virtual std::vector<std::size_t> update_blocks() const { return {}; }
};

template <class T>
using ApproximationPointer = std::unique_ptr<Approximation<T>>;

/// With `absolute`, the diagonal's magnitudes.
template <class T>
ApproximationPointer<T> make_jacobi(const csr::Pattern& a, bool absolute);
template <class T>
ApproximationPointer<T> make_block_jacobi(const csr::Pattern& a, std::optional<int64_t> block_size);
template <class T>
ApproximationPointer<T> make_chebyshev(const SparseOperator<T>& a, int64_t degree);

/// SGS, ILU(0) or IC(0).
template <class T>
ApproximationPointer<T> make_triangular_factors(const csr::Pattern& a, linalg::Precond kind,
                                                double shift);
template <class T>
ApproximationPointer<T> make_fsai(const csr::Pattern& a);

/// How much speed multigrid gives up to be sure of converging. Each includes those before it.
enum class Caution : std::uint8_t {
  none,
  safe_radius,
  safe_smoother,
  plain_aggregates,
  no_multigrid
};

struct AmgUse {
  linalg::NullSpace near_null_space;
  Caution caution;
  std::optional<linalg::Method> method;  ///< Of the solver that owns it, if one does.
};

template <class T>
ApproximationPointer<T> make_amg(const csr::Pattern& a, const linalg::PrecondOptions& options,
                                 const AmgUse& use);

/// Throws LinAlgError: "KIND cannot use the pivot of row ROW: CAUSE".
[[noreturn]] void refuse_pivot(linalg::Precond kind, int64_t row, std::string_view cause);

/// The least row that kernels report.
class FirstRow {
 public:
  explicit FirstRow(Device device) : word_(sizeof(int64_t), device) { clear(word_); }

  /// Kernels raise it to INT64_MAX less their row.
  int64_t* word() const { return pointer_to<int64_t>(word_); }

  /// Waits.
  std::optional<int64_t> found() const {
    const auto raised = download<int64_t>(word_);
    return raised == 0 ? std::nullopt : std::optional(INT64_MAX - raised);
  }

 private:
  Buffer word_;
};

}  // namespace cusk::detail
