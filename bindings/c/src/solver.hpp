#pragma once

#include <atomic>
#include <variant>

#include <cusk/linalg/solver.hpp>

#include "matrix.hpp"

namespace cusk::detail::c {

/// A linalg::Solver whose options come one by one, and which follows its matrix's values.
class Solver {
 public:
  explicit Solver(std::shared_ptr<const Matrix> matrix) : matrix_(std::move(matrix)) {}

  const Matrix& matrix() const { return *matrix_; }
  void set_matrix(std::shared_ptr<const Matrix> matrix);

  void set_option(std::string_view name, std::string_view value);
  void set_null_space(const Lent& vectors, int count);
  void set_near_null_space(const Lent& vectors, int count);
  void set_coordinates(const Lent& coordinates, int dimensions);
  void set_hint(const std::string& name, const Lent& values, int columns, int base);
  void set_matrix_hint(const std::string& name, std::shared_ptr<const Matrix> matrix);
  void set_preconditioner(std::shared_ptr<const Matrix> inverse);
  void set_callback(cusk_callback callback, void* context);
  void keep_preconditioner(bool keeps);

  void set_up();

  /// Throws StatusError, with x and the report in place, if it does not converge.
  void solve(const cusk_array& given_b, const cusk_array& given_x);

  const cusk_report& report();

  std::atomic<bool> is_in_use = false;

 private:
  // The report's texts are made only when asked for.
  struct Outcome {
    linalg::Report report;
    std::string status{}, method{}, preconditioner{}, summary{};
    std::optional<cusk_report> for_c{};
  };

  linalg::Report run(const cusk_array& given_b, const cusk_array& given_x);
  linalg::NullSpace space_of(const Lent& vectors, int count) const;
  std::int64_t version_of_others() const;
  void forget_setup() { solver_.emplace<std::monostate>(); }

  std::shared_ptr<const Matrix> matrix_;
  std::shared_ptr<const Matrix> inverse_;  // The user's preconditioner.
  std::map<std::string, std::shared_ptr<const Matrix>> matrix_hints_;
  std::int64_t version_of_others_ = 0;  // Of those matrices' values that solver_ has.
  cusk_callback callback_ = nullptr;
  void* context_ = nullptr;
  linalg::SolverOptions options_;
  linalg::UpdateOptions update_options_;
  std::variant<std::monostate, linalg::Solver<float>, linalg::Solver<double>,
               linalg::Solver<std::complex<float>>, linalg::Solver<std::complex<double>>>
      solver_;
  std::optional<std::int64_t> version_;  // Of the values that solver_ has.
  std::optional<Outcome> outcome_;
};

}  // namespace cusk::detail::c
