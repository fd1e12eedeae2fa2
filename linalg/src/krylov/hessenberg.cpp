#include "krylov/hessenberg.hpp"

#include "krylov/iteration.hpp"

namespace cusk::detail {
namespace {

// The QR factors of the Hessenberg matrix, by Givens rotations. W is double or its complex.
template <class W>
class Rotated {
 public:
  explicit Rotated(double start_norm) : rhs_{start_norm}, residuals_{start_norm} {}

  void append(std::vector<W> column, double below) {
    for (std::size_t i = 0; i < rotations_.size(); ++i) {
      const auto [cosine, sine] = rotations_[i];
      const W upper = conjugate(cosine) * column[i] + sine * column[i + 1];
      column[i + 1] = cosine * column[i + 1] - sine * column[i];
      column[i] = upper;
    }
    const double length = std::hypot(std::abs(column.back()), below);
    const auto [cosine, sine] = rotations_.emplace_back(column.back() / length, below / length);
    column.back() = length;
    for (const W value : column) norm_ = std::max(norm_, std::abs(value));
    triangle_.push_back(std::move(column));
    const W last = std::exchange(rhs_.back(), conjugate(cosine) * rhs_.back());
    rhs_.push_back(-sine * last);
    residuals_.push_back(std::abs(rhs_.back()));
  }

  // The solution after the step whose residual, with the rounding of its weights, is the least.
  std::vector<W> best_solution(double epsilon) const {
    std::vector<W> best;
    double least = residuals_[0] * (1 + epsilon);
    for (std::size_t steps = triangle_.size(); steps > 0 && !(residuals_[steps] >= least);
         --steps) {
      std::vector<W> y(rhs_.begin(), rhs_.begin() + static_cast<std::ptrdiff_t>(steps));
      double size = 0;
      for (std::size_t j = steps; j-- > 0;) {
        y[j] /= triangle_[j][j];
        for (std::size_t i = 0; i < j; ++i) y[i] -= triangle_[j][i] * y[j];
        size += std::norm(y[j]);
      }
      const double attainable = residuals_[steps] + epsilon * norm_ * std::sqrt(size);
      if (attainable < least) {
        least = attainable;
        best = std::move(y);
      }
    }
    return best;
  }

  bool is_singular(double epsilon) const {
    return !triangle_.empty() && !(std::abs(triangle_.back().back()) > 16 * epsilon * norm_);
  }

 private:
  static W conjugate(W value) {
    if constexpr (is_complex<W>) {
      return std::conj(value);
    } else {
      return value;
    }
  }

  std::vector<std::vector<W>> triangle_;
  std::vector<std::pair<W, double>> rotations_;
  std::vector<W> rhs_;
  std::vector<double> residuals_;
  double norm_ = 0;
};

}  // namespace

template <class T>
CycleSolution<T> solve_cycle(const double* pairs, int64_t steps, double next_norm, bool flexible) {
  using W = std::conditional_t<is_complex<T>, std::complex<double>, double>;
  if (steps == 0) return {{}, false};
  const auto* numbers = reinterpret_cast<const W*>(pairs);
  const auto a = [&](int64_t j, int64_t c) { return numbers[j * (j + 1) + 2 * c]; };
  const auto alpha = [&](int64_t j) { return j < steps ? std::real(a(j, j)) : next_norm; };

  // Column j is A M u_j / alpha_j, in the basis.
  Rotated<W> rotated(alpha(0));
  for (int64_t j = 0; j < steps; ++j) {
    std::vector<W> column(j + 1);
    for (int64_t c = 0; c <= j; ++c) {
      column[c] = numbers[j * (j + 1) + 2 * c + 1] / alpha(j) + (j + 1 < steps ? a(j + 1, c) : W{});
    }
    rotated.append(std::move(column), alpha(j + 1));
  }

  const std::vector<W> y = rotated.best_solution(epsilon_of<T>);
  std::vector<T> weights(y.size());
  for (int64_t c = 0; c < std::ssize(y); ++c) {
    W weight = flexible ? y[c] / alpha(c) : W{};
    for (int64_t j = c; !flexible && j < std::ssize(y); ++j) weight += a(j, c) * y[j] / alpha(j);
    weights[c] = static_cast<T>(weight);
  }
  return {weights, rotated.is_singular(epsilon_of<T>)};
}

#define CUSK_INSTANTIATE(T) \
  template CycleSolution<T> solve_cycle(const double*, int64_t, double, bool);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
