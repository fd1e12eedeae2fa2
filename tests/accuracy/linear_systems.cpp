// Square systems: a few grids of several materials, weakly coupled and then scaled.

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>
#include <reference/exact.hpp>
#include <reference/sparse_algebra.hpp>

#include "accuracy/problem.hpp"

namespace accuracy {
namespace {

using cusk::linalg::Precond;

enum class Layout : std::uint8_t { uniform, layers, inclusions, cells, graded, faults };
enum class Physics : std::uint8_t { diffusion, convection, reaction, truss, constrained };
enum class Wall : std::uint8_t { eliminated, identity_rows, penalty_rows, floating };

constexpr int64_t groups_in_block = 8;

// A grid, with values fixed at its first and last plane.
struct Block {
  Block(Dice& dice, int64_t rows, bool may_float)
      : layout(static_cast<Layout>(dice.below(6))),
        physics(dice.chance(0.4) ? Physics::diffusion : static_cast<Physics>(dice.below(5))),
        wall(static_cast<Wall>(dice.below(may_float && physics != Physics::truss ? 4 : 3))),
        contrast(dice.power_of_ten(0, 12)),
        strength(dice.power_of_ten(-4, 1)),
        width(physics == Physics::truss ? 2 : 1) {
    const auto nodes = static_cast<double>(rows) / static_cast<double>(width);
    const int dimensions = width == 2 ? 2 : nodes < 6000 ? 1 + static_cast<int>(dice.below(3)) : 2;
    const int64_t edge = std::max<int64_t>(5, std::llround(std::pow(nodes, 1.0 / dimensions)));
    shape = {edge, dimensions > 1 ? edge : 1, dimensions > 2 ? edge : 1};
  }

  int64_t nodes() const { return shape[0] * shape[1] * shape[2]; }
  int64_t plane() const { return shape[1] * shape[2]; }
  int64_t layer_of(int64_t node) const { return node / plane() * 5 / shape[0]; }

  Layout layout;
  Physics physics;
  Wall wall;
  double contrast, strength;
  int64_t width;  // The unknowns at a node.
  std::array<int64_t, 3> shape{};
};

class Generator {
 public:
  Generator(Dice& dice, int64_t most_rows) : dice_(dice), problem_(dice) {
    const int64_t rows = dice.size(most_rows);
    const int64_t blocks = 1 + dice.below(4);
    const bool is_coupled = dice.chance(0.7);
    for (int64_t block = 0; block < blocks; ++block) {
      add_block(Block(dice, rows / blocks, is_coupled && block > 0));
      if (is_coupled && block > 0) couple(block, dice.below(block));
    }
    problem_.a = reference::from_triplets(size(), size(), triplets_);
    draw_right_hand_side();
    scale();
  }

  Problem take() { return std::move(problem_); }

 private:
  int64_t size() const { return std::ssize(problem_.groups); }
  int64_t block_of(int64_t i) const { return problem_.groups[i] / groups_in_block; }

  // The node's material, and its coefficient.
  std::pair<int64_t, double> material_of(const Block& block, int64_t node) {
    const int64_t layer = block.layer_of(node);
    const int64_t plane = node / block.plane();
    const double along = static_cast<double>(plane) / static_cast<double>(block.shape[0]);
    const int64_t across = node % block.plane() / block.shape[2] * 5 / block.shape[1];
    const bool is_inside = layer % 2 == 1 && (block.shape[1] == 1 || across % 2 == 1);
    switch (block.layout) {
      case Layout::layers: return {layer, layer % 2 == 1 ? 1 / block.contrast : 1};
      case Layout::inclusions: return {is_inside ? 1 : 0, is_inside ? 1 : 1 / block.contrast};
      case Layout::cells: {
        const double exponent = dice_.between(0, 1);
        return {static_cast<int64_t>(3 * exponent), std::pow(block.contrast, -exponent)};
      }
      case Layout::graded:
        return {layer, std::pow(block.contrast, -std::pow(std::sin(2 * M_PI * along), 2))};
      case Layout::faults: return {layer, 1};
      default: return {0, 1};
    }
  }

  void add_spring(int64_t i, int64_t j, double stiffness) {
    triplets_.insert(
        triplets_.end(),
        {{i, i, stiffness}, {j, j, stiffness}, {i, j, -stiffness}, {j, i, -stiffness}});
  }

  // A bar of a truss, along (x, y).
  void add_bar(int64_t i, int64_t j, double stiffness, std::array<double, 2> along) {
    for (int64_t entry = 0; entry < 16; ++entry) {
      const std::array<int64_t, 4> unknowns{i, i + 1, j, j + 1};
      const int64_t row = entry / 4;
      const int64_t column = entry % 4;
      const double value = stiffness * along.at(row % 2) * along.at(column % 2);
      if (value == 0) continue;
      triplets_.push_back(
          {unknowns.at(row), unknowns.at(column), row / 2 == column / 2 ? value : -value});
    }
  }

  void add_links(const Block& block, int64_t first, const std::vector<double>& coefficients) {
    const auto link = [&](int64_t from, int64_t to, std::array<double, 2> along) {
      const bool is_cut =
          block.layout == Layout::faults && block.layer_of(from) != block.layer_of(to);
      const double value =
          2 / (1 / coefficients[from] + 1 / coefficients[to]) / (is_cut ? block.contrast : 1);
      if (block.width == 2) return add_bar(first + 2 * from, first + 2 * to, value, along);
      add_spring(first + from, first + to, value);
      if (block.physics != Physics::convection || along[0] == 0) return;
      // Upwind differences.
      const double flow = 10 * block.strength * value;
      triplets_.insert(triplets_.end(),
                       {{first + to, first + to, flow}, {first + to, first + from, -flow}});
    };
    for (int64_t node = 0; node < block.nodes(); ++node) {
      const bool has_next_plane = node + block.plane() < block.nodes();
      const bool has_next_line = node % block.plane() + block.shape[2] < block.plane();
      if (has_next_plane) link(node, node + block.plane(), {1, 0});
      if (has_next_line) link(node, node + block.shape[2], {0, 1});
      if ((node + 1) % block.shape[2] != 0) link(node, node + 1, {0, 1});
      if (block.width == 2 && has_next_plane && has_next_line) {
        link(node, node + block.plane() + 1, {0.6, 0.8});
      }
    }
  }

  void fix(const Block& block, int64_t i, double coefficient, double value) {
    const double weight = block.wall == Wall::eliminated      ? 2 * coefficient
                          : block.wall == Wall::identity_rows ? 1
                                                              : penalty_;
    if (block.wall == Wall::identity_rows) is_replaced_[i] = true;
    walls_.push_back({i, i, weight});
    load_[i] = weight * value;
  }

  void add_block(const Block& block) {
    const int64_t first = size();
    const int64_t first_group = std::ssize(starts_) * groups_in_block;
    starts_.push_back(first);
    std::vector<double> coefficients;
    for (int64_t node = 0; node < block.nodes(); ++node) {
      const auto [material, coefficient] = material_of(block, node);
      coefficients.push_back(coefficient);
      problem_.groups.insert(problem_.groups.end(), block.width, first_group + material);
    }
    ends_.push_back(size());
    add_links(block, first, coefficients);
    // None is at a wall, where it would be redundant.
    const int64_t constraints =
        block.physics == Physics::constrained ? (block.nodes() - 2 * block.plane()) / 7 : 0;
    for (int64_t c = 0; c < constraints; ++c) {
      const int64_t row = size();
      problem_.groups.push_back(first_group + groups_in_block - 1);
      for (const int64_t step : {0, 1}) {
        const int64_t node = first + block.plane() + 7 * c + 3 + step;
        const double value = step == 0 ? 1 : -0.5;
        triplets_.insert(triplets_.end(), {{row, node, value}, {node, row, value}});
      }
    }
    load_.resize(size());
    is_replaced_.resize(size());
    for (int64_t i = first; i < ends_.back(); ++i) {
      const int64_t node = (i - first) / block.width;
      if (block.physics == Physics::reaction) {
        const Complex rate = problem_.is_complex ? Complex(0.1, 1) : 1;
        triplets_.push_back({i, i, 1e-3 * block.strength * coefficients[node] * rate});
      }
      const bool is_at_wall = node < block.plane() || node + block.plane() >= block.nodes();
      if (is_at_wall && block.wall != Wall::floating) {
        fix(block, i, coefficients[node], node < block.plane() ? 1 : 0);
      }
    }
    std::erase_if(triplets_, [&](const Triplet& entry) { return is_replaced_[entry.row]; });
    triplets_.insert(triplets_.end(), walls_.begin(), walls_.end());
    for (const Triplet& wall : std::exchange(walls_, {})) is_replaced_[wall.row] = false;
    problem_.description +=
        fmt::format(", {} {} of {:.0e} on {}x{}x{}, {}",
                    std::array{"diffusion", "convection", "reaction", "truss", "constraints"}.at(
                        static_cast<int>(block.physics)),
                    std::array{"uniform", "layers", "inclusions", "cells", "graded", "faults"}.at(
                        static_cast<int>(block.layout)),
                    block.contrast, block.shape[0], block.shape[1], block.shape[2],
                    std::array{"walls", "identity rows", "penalty rows", "floating"}.at(
                        static_cast<int>(block.wall)));
  }

  void couple(int64_t block, int64_t other) {
    const double weight = dice_.power_of_ten(-12, 0);
    const bool is_one_way = dice_.chance(0.25);
    for (int64_t link = dice_.below(10); link >= 0; --link) {
      const int64_t i = starts_[block] + dice_.below(ends_[block] - starts_[block]);
      const int64_t j = starts_[other] + dice_.below(ends_[other] - starts_[other]);
      if (is_one_way) {
        triplets_.insert(triplets_.end(), {{i, i, weight}, {i, j, -weight}});
      } else {
        add_spring(i, j, weight);
      }
    }
    problem_.description += fmt::format(", tied to block {} by {:.0e}", other, weight);
  }

  void draw_right_hand_side() {
    const int64_t kind = dice_.below(5);
    problem_.description +=
        std::array{", b from walls", ", b from one wall", ", random b", ", b = A ones", ", b = A x"}
            .at(kind);
    std::vector<double> sizes(starts_.size(), 1);
    if (dice_.chance(0.4)) {
      for (double& size : sizes) size = dice_.power_of_ten(-12, 0);
      problem_.description += " by block";
    }
    Vector values(size());
    for (int64_t i = 0; i < size(); ++i) {
      const Complex random = dice_.value(problem_.is_complex);
      const std::array<Complex, 5> kinds{load_[i], block_of(i) == 0 ? load_[i] : 0, random, 1,
                                         random};
      values[i] = sizes[block_of(i)] * kinds.at(kind);
    }
    problem_.b = kind < 3 ? values : reference::multiply(problem_.a, values);
  }

  Vector draw_factors(bool by_block) {
    const double decades = dice_.between(0, 6);
    Vector of_blocks(starts_.size());
    for (Complex& factor : of_blocks) factor = dice_.power_of_ten(-decades, decades);
    Vector factors(size());
    for (int64_t i = 0; i < size(); ++i) {
      factors[i] = by_block ? of_blocks[block_of(i)] : dice_.power_of_ten(-decades, decades);
    }
    return factors;
  }

  // To a unit diagonal, with the given power of it.
  Vector equilibrating(double power) const {
    Vector factors = reference::diagonal(problem_.a, 0);
    for (Complex& factor : factors) factor = factor == 0.0 ? 1 : std::pow(std::abs(factor), -power);
    return factors;
  }

  void scale() {
    Vector rows(size(), 1);
    Vector columns(size(), 1);
    const int64_t sides = dice_.chance(0.35) ? 0 : 1 + dice_.below(4);
    const int64_t how = dice_.below(3);
    const auto draw = [&] {
      return how == 2 ? equilibrating(sides < 3 ? 1 : 0.5) : draw_factors(how == 0);
    };
    if (sides != 0 && sides != 2) rows = draw();
    if (sides >= 2) columns = sides == 3 ? rows : draw();
    if (sides > 0) {
      problem_.description +=
          fmt::format(", {} scaled {}",
                      std::array{"rows", "columns", "symmetrically", "both sides"}.at(sides - 1),
                      std::array{"by block", "at random", "to a unit diagonal"}.at(how));
    }
    Matrix& a = problem_.a;
    for (int64_t i = 0; problem_.is_complex && i < size(); ++i) {
      const Complex phase = std::polar(1.0, dice_.between(0, 1));
      rows[i] *= std::conj(phase);
      columns[i] *= phase;
    }
    for (int64_t i = 0; i < size(); ++i) {
      problem_.b[i] *= rows[i];
      for (auto k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
        a.data[k] *= rows[i] * columns[a.indices[k]];
      }
    }
  }

  Dice& dice_;
  Problem problem_;
  double penalty_ = problem_.is_single ? 1e15 : 1e30;
  std::vector<Triplet> triplets_, walls_;
  std::vector<int64_t> starts_, ends_;  // Of each block's grid.
  Vector load_;                         // From the walls.
  std::vector<bool> is_replaced_;
};

}  // namespace

Problem random_system(std::uint64_t seed, int64_t most_rows) {
  // A system that is singular even to long double has no solution to compare with.
  for (Dice dice(seed);;) {
    Problem problem = Generator(dice, most_rows).take();
    const auto solution =
        problem.store() ? reference::exact_solution(problem.a, problem.b) : std::nullopt;
    if (!solution) continue;
    problem.solution = *solution;
    problem.draw_guess(dice);
    if (problem.store()) return problem;
  }
}

// Every fourth seed does without factors, as a large system must, and every other fourth names a
// preconditioner. Neither needs to converge.
Trial try_linear_system(std::uint64_t seed, int64_t most_rows) {
  Problem problem = random_system(seed, most_rows);
  if (seed % 4 == 1) {
    problem.description += ", without factors";
    return problem.attempt({.maxiter = problem.limit_of_restricted(), .direct_memory_limit = 0},
                           INFINITY);
  }
  const bool has_diagonal = std::ranges::count(reference::diagonal(problem.a, 0), 0.0) == 0;
  if (seed % 4 == 3 && has_diagonal) {
    const std::array preconds{Precond::none, Precond::jacobi, Precond::sgs,
                              problem.is_complex ? Precond::jacobi : Precond::amg};
    const Precond precond = preconds.at(seed / 4 % 4);
    problem.description += ", with " + to_string(precond);
    return problem.attempt({.precond = precond, .maxiter = problem.limit_of_restricted()},
                           INFINITY);
  }
  return problem.attempt(
      {}, problem.error_of(reference::lu_solution(problem.a, problem.b, problem.is_single)));
}

}  // namespace accuracy
