// Random least-squares problems: fits, and weighted gradients on a grid. Either may have its rows
// and columns scaled, be transposed, or have columns repeated.

#include <algorithm>
#include <numeric>

#include <fmt/core.h>
#include <reference/exact.hpp>
#include <reference/sparse_algebra.hpp>

#include "accuracy/problem.hpp"

namespace accuracy {
namespace {

class Generator {
 public:
  Generator(Dice& dice, int64_t most_rows) : dice_(dice), problem_(dice) {
    const int64_t rows = dice_.size(most_rows);
    const bool is_fit = dice_.chance(0.5);
    if (is_fit) {
      add_fit(rows);
    } else {
      add_gradient(rows);
    }
    if (dice_.chance(0.6)) scale_columns();
    problem_.a = reference::from_triplets(rows_, columns(), triplets_);
    if (!is_fit && dice_.chance(0.25)) {
      transpose();
    } else {
      draw_data();
    }
  }

  Problem take() { return std::move(problem_); }

 private:
  int64_t columns() const { return std::ssize(problem_.groups); }
  double contrast() { return dice_.power_of_ten(0, problem_.is_single ? 6 : 12); }

  // Each coefficient is a group of its own.
  void add_fit(int64_t rows) {
    rows_ = rows;
    const bool is_polynomial = dice_.chance(0.5);
    problem_.groups.resize(2 + dice_.below(is_polynomial ? 5 : 30));
    std::iota(problem_.groups.begin(), problem_.groups.end(), 0);
    const double origin = dice_.chance(0.5) ? 0 : dice_.power_of_ten(0, 3);
    const double weight = dice_.chance(0.3) ? std::sqrt(contrast()) : 1;
    for (int64_t i = 0; i < rows; ++i) {
      const double t = origin + dice_.between(0, 1);
      for (int64_t j = 0; j < columns(); ++j) {
        const Complex value = is_polynomial ? std::pow(t, j) : dice_.value(problem_.is_complex);
        triplets_.push_back({i, j, (i < columns() / 2 ? weight : 1) * value});
      }
    }
    problem_.description += fmt::format(", {} fit from {:.0e}, weights {:.0e}",
                                        is_polynomial ? "polynomial" : "random", origin, weight);
  }

  // Layers of a grid, each with its own weight, and held at the two walls.
  void add_gradient(int64_t rows) {
    const auto side = static_cast<int64_t>(std::ceil(std::sqrt(static_cast<double>(rows) / 2)));
    const int64_t layers = 1 + dice_.below(5);
    const double largest = dice_.chance(0.5) ? std::sqrt(contrast()) : contrast();
    std::vector<double> weights(layers);
    for (double& weight : weights) weight = dice_.chance(0.5) ? 1 : largest;
    const auto layer_of = [&](int64_t j) { return j / side * layers / side; };
    const auto link = [&](int64_t j, int64_t k) {
      const double weight = std::min(weights[layer_of(j)], weights[layer_of(k)]);
      const Complex value = std::polar(weight, problem_.is_complex ? dice_.between(0, 1) : 0);
      triplets_.push_back({rows_, j, value});
      if (k != j) triplets_.push_back({rows_, k, -value});
      ++rows_;
    };
    for (int64_t j = 0; j < side * side; ++j) {
      problem_.groups.push_back(layer_of(j));
      if (j % side > 0) link(j, j - 1);
      if (j >= side) link(j, j - side);
      if (j < side || j >= side * (side - 1)) link(j, j);
    }
    problem_.description += fmt::format(", gradient in {} layers of {:.0e}", layers, largest);
  }

  void scale_columns() {
    const double largest = std::log10(contrast());
    const bool is_by_group = dice_.chance(0.7);
    column_scales_.resize(columns());
    for (double& scale : column_scales_) scale = dice_.power_of_ten(0, largest);
    for (int64_t j = columns(); is_by_group && j-- > 0;) {
      column_scales_[j] = column_scales_[problem_.groups[j]];
    }
    for (Triplet& entry : triplets_) entry.value *= column_scales_[entry.column];
    problem_.description += fmt::format(", columns scaled to 1e{:.0f}", largest);
  }

  // A model, whose groups may differ in size, and noise.
  void draw_data() {
    std::vector<double> sizes(columns());
    const double spread = dice_.chance(0.3) ? std::log10(contrast()) / 2 : 0;
    for (double& size : sizes) size = dice_.power_of_ten(-spread, 0);
    Vector model(columns());
    for (int64_t j = 0; j < columns(); ++j) {
      model[j] = (2.0 + dice_.value(problem_.is_complex)) * sizes[problem_.groups[j]] /
                 (column_scales_.empty() ? 1 : column_scales_[j]);
    }
    problem_.b = reference::multiply(problem_.a, model);
    const double noise = dice_.chance(0.3) ? 0 : dice_.power_of_ten(-8, 0);
    for (Complex& value : problem_.b) value *= 1.0 + noise * dice_.value(problem_.is_complex);
    problem_.description += fmt::format(", noise {:.0e}", noise);
  }

  // The fluxes of least norm for some sources. A flux belongs to the layer where it starts.
  void transpose() {
    std::vector<int64_t> groups(rows_);
    for (const Triplet& entry : triplets_) groups[entry.row] = problem_.groups[entry.column];
    problem_.b.resize(columns());
    for (int64_t j = 0; j < columns(); ++j) {
      problem_.b[j] =
          dice_.value(problem_.is_complex) * (column_scales_.empty() ? 1 : column_scales_[j]);
    }
    problem_.groups = groups;
    problem_.a = reference::transpose(problem_.a);
    problem_.description += ", transposed";
  }

  Dice& dice_;
  Problem problem_;
  int64_t rows_ = 0;
  std::vector<Triplet> triplets_;
  std::vector<double> column_scales_;
};

// With a copy of twice its size, a column has 1/5 of its coefficient, and the copy 2/5.
void repeat_columns(Problem& problem, Dice& dice) {
  const Matrix& a = problem.a;
  std::vector<Triplet> triplets;
  std::vector<int64_t> copies(a.columns, -1);
  int64_t columns = a.columns;
  for (int64_t count = 1 + dice.below(3); count > 0; --count) {
    const int64_t j = dice.below(a.columns);
    if (copies[j] >= 0) continue;
    copies[j] = columns++;
    problem.solution[j] /= 5;
    problem.solution.push_back(2.0 * problem.solution[j]);
    problem.groups.push_back(problem.groups[j]);
  }
  for (int64_t i = 0; i < a.rows; ++i) {
    for (auto k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
      triplets.push_back({i, a.indices[k], a.data[k]});
      if (copies[a.indices[k]] >= 0) triplets.push_back({i, copies[a.indices[k]], 2.0 * a.data[k]});
    }
  }
  problem.a = reference::from_triplets(a.rows, columns, triplets);
  problem.description += ", repeated columns";
}

}  // namespace

Problem random_least_squares(std::uint64_t seed, int64_t most_rows) {
  for (Dice dice(seed);;) {
    Problem problem = Generator(dice, most_rows).take();
    const auto solution =
        problem.store() ? reference::exact_least_squares(problem.a, problem.b) : std::nullopt;
    if (!solution) continue;
    problem.solution = *solution;
    if (problem.a.rows > problem.a.columns && dice.chance(0.2)) repeat_columns(problem, dice);
    problem.draw_guess(dice);
    if (problem.store()) return problem;
  }
}

// Every fourth seed does without factors, as a large problem must, and need not converge.
Trial try_least_squares(std::uint64_t seed, int64_t most_rows) {
  constexpr auto method = cusk::linalg::Method::least_squares;
  Problem problem = random_least_squares(seed, most_rows);
  if (seed % 4 == 1) {
    problem.description += ", without factors";
    return problem.attempt(
        {.method = method, .maxiter = problem.limit_of_restricted(), .direct_memory_limit = 0},
        INFINITY);
  }
  const Vector direct = reference::direct_least_squares(problem.a, problem.b, problem.is_single);
  return problem.attempt({.method = method}, problem.error_of(direct));
}

}  // namespace accuracy
