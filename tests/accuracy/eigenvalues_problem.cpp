#include "accuracy/eigenvalues_problem.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include <reference/sparse_algebra.hpp>

namespace accuracy {
namespace {

using namespace reference;
using std::int64_t;
using Kind = WantedValues::Kind;

// Each step draws one feature, and names it in the description.
class Generator {
 public:
  Generator(std::mt19937_64& engine, int64_t rows, ScalarKind scalar)
      : engine_(engine), scalar_(scalar), n_(rows), is_hermitian_(chance(0.55)) {
    text_.precision(2);
  }

  EigenProblem draw() {
    const bool is_chain = !is_hermitian_ && chance(0.15);
    if (is_chain) {
      build_markov_chain();
    } else {
      build_structure();
    }
    EigenProblem problem{.is_hermitian = is_hermitian_,
                         .wanted = wanted_,
                         .unscaled_a = rounded(from_triplets(n_, n_, a_)),
                         .unscaled_m = rounded(from_triplets(n_, n_, m_)),
                         .is_unscaled_hermitian = !is_chain && flow_ == 0,
                         .zero_level = zero_level_,
                         .spare_values = is_chain ? 0 : 2,
                         .widest_span = widest_span_};
    problem.a = problem.unscaled_a;
    if (mass_ != Mass::none && mass_ != Mass::in_rows) problem.m = problem.unscaled_m;
    if (!is_hermitian_ && mass_ != Mass::consistent) scale_exactly(problem);
    problem.start = start();
    problem.description = std::to_string(n_) + " rows, " + text_.str();
    return problem;
  }

 private:
  enum class Mass { none, lumped, partly_massless, consistent, in_rows };

  double uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }
  int64_t below(int64_t count) { return static_cast<int64_t>(engine_() % count); }
  bool chance(double probability) { return uniform(0, 1) < probability; }
  double power_of_ten(double low, double high) { return std::pow(10, uniform(low, high)); }

  Matrix rounded(Matrix matrix) const {
    for (Complex& value : matrix.data) {
      if (scalar_.is_single) value = std::complex<float>(value);
    }
    return matrix;
  }

  // A factor for each row, within a contrast of up to 10 to the `digits`.
  std::vector<double> field(const char* name, double digits) {
    const double contrast = power_of_ten(0, digits);
    const double low = chance(0.5) ? 1 : 1 / contrast;
    const int64_t kind = below(3);
    const int64_t pieces = kind == 0 ? n_ : kind == 1 ? 2 + below(8) : 20 + below(30);
    text_ << ", " << name << " of contrast " << contrast << " in " << pieces << " pieces";
    std::vector<double> factors(n_);
    const bool is_graded = chance(0.5);
    const double share = uniform(0.05, 0.95);
    double factor = 1;
    for (int64_t i = 0; i < n_; ++i) {
      if (i == 0 || i * pieces / n_ != (i - 1) * pieces / n_) {
        factor = low * std::pow(contrast, is_graded ? uniform(0, 1) : chance(share) ? 1 : 0);
      }
      factors[i] = factor;
    }
    return factors;
  }

  std::vector<double> field_or_ones(double probability, const char* name, double digits) {
    return chance(probability) ? field(name, digits) : std::vector<double>(n_, 1);
  }

  // Random transitions within groups of states, and rare ones between them.
  void build_markov_chain() {
    const int64_t groups = 1 + below(4);
    const double leak = power_of_ten(-12, -1);
    // Each group has an eigenvalue within twice the leak of the first, rounding aside.
    widest_span_ = 2 * leak + 1e-5;
    const bool is_generator = chance(0.4);
    text_ << "a Markov " << (is_generator ? "generator" : "chain") << " of " << groups
          << " groups that leak " << leak;
    for (int64_t i = 0; i < n_; ++i) {
      m_.push_back({i, i, 1});
      a_.push_back({i, below(n_), leak});
      if (is_generator) a_.push_back({i, i, -1});
      double left = 1 - leak;
      for (int step = 0; step < 8; ++step) {
        const double share = step == 7 ? left : left * uniform(0, 0.3);
        a_.push_back({i, groups * below(n_ / groups) + i % groups, share});
        left -= share;
      }
    }
    wanted_ = {is_generator || chance(0.5) ? Kind::rightmost : Kind::largest_magnitude, groups};
  }

  void build_structure() {
    if (!is_hermitian_ && chance(0.4)) flow_ = power_of_ten(-3, 0);
    const bool is_free = chance(0.1);
    if (flow_ == 0 && !is_free && chance(0.15)) {
      build_beam();
    } else {
      build_grid(is_free);
    }
    draw_masses();
    draw_request();
    zero_level_ = is_free ? 1e-30 * trace(a_) / trace(m_) : 0;
    if (mass_ != Mass::partly_massless && chance(0.1)) shift_and_flip();
    if (chance(0.3)) scale_both_sides();
    for (const int64_t row : penalty_rows_) a_.push_back({row, row, penalty_});
  }

  static double trace(const std::vector<Triplet>& entries) {
    double sum = 0;
    for (const auto& [row, column, value] : entries) sum += row == column ? value.real() : 0;
    return sum;
  }

  // Cubic elements, with a deflection and a rotation at each node, clamped at one end.
  void build_beam() {
    n_ -= n_ % 2;
    width_ = 2;
    text_ << "a beam";
    const std::vector<double> stiffness = field_or_ones(0.5, "stiffness", 12);
    const double h = power_of_ten(-2, 0);
    const double shape[4][4] = {{12, 6, -12, 6}, {6, 4, -6, 2}, {-12, -6, 12, -6}, {6, 2, -6, 4}};
    for (int64_t first = -2; first + 2 < n_; first += 2) {
      for (int64_t i = first < 0 ? 2 : 0; i < 4; ++i) {
        for (int64_t j = first < 0 ? 2 : 0; j < 4; ++j) {
          const double entry = shape[i][j] * stiffness[first + 2] * std::pow(h, i % 2 + j % 2);
          a_.push_back({first + i, first + j, entry});
        }
      }
    }
  }

  // Finite volumes on a strip. Its width keeps the reference's band factors cheap.
  void build_grid(bool is_free) {
    const auto rows = static_cast<double>(n_);
    const double widest = std::sqrt(std::min(rows, 4e6 / rows));
    width_ = chance(0.2) ? 1 : static_cast<int64_t>(widest * std::min(uniform(0.3, 1.5), 1.0));
    text_ << "a " << (is_free ? "free " : "") << "grid of width " << width_;
    const std::vector<double> conductivity = field_or_ones(0.6, "conductivity", 12);
    const double weakness = chance(0.3) ? power_of_ten(-12, 0) : 1;
    const int64_t joint = n_ / (2 + below(5)) + below(10);
    if (weakness < 1) text_ << ", joints of " << weakness << " every " << joint;
    const double twist = scalar_.is_complex && chance(0.7) ? power_of_ten(-3, 0) : 0;
    if (flow_ != 0) text_ << ", flow " << flow_;
    for (int64_t i = 0; i < n_; ++i) {
      for (const int64_t j : {(i + 1) % width_ == 0 ? n_ : i + 1, i + width_}) {
        if (j >= n_) continue;
        const double mean = 2 / (1 / conductivity[i] + 1 / conductivity[j]);
        link(i, j, mean * (i / joint == j / joint ? 1 : weakness), twist * uniform(-1, 1));
      }
    }
    if (!is_free) fix_walls(conductivity);
  }

  void link(int64_t i, int64_t j, double weight, double angle) {
    const Complex phase = std::polar(1.0, angle);
    const double upwind = weight * flow_ * uniform(-1, 1.2);
    const double ahead = weight + std::max(-upwind, 0.0);
    const double back = weight + std::max(upwind, 0.0);
    a_.insert(a_.end(),
              {{i, i, ahead}, {i, j, -ahead * phase}, {j, j, back}, {j, i, -back * conj(phase)}});
  }

  void fix_walls(const std::vector<double>& conductivity) {
    if (chance(0.35)) penalty_ = power_of_ten(12, 30);
    const int64_t length = chance(0.3) ? 1 : width_;
    const bool has_two = chance(0.5);
    text_ << ", " << (has_two ? 2 : 1) * length << " rows fixed";
    if (penalty_ != 0) text_ << " by a penalty of " << penalty_;
    for (int64_t i = 0; i < n_; ++i) {
      if (i >= length && (!has_two || i < n_ - length)) continue;
      a_.push_back({i, i, 2 * conductivity[i]});
      if (penalty_ != 0) penalty_rows_.push_back(i);
    }
  }

  void draw_masses() {
    mass_ = chance(0.35) ? Mass::none : static_cast<Mass>(1 + below(is_hermitian_ ? 3 : 4));
    const char* const names[] = {"", ", lumped masses", ", some masses of ", ", consistent masses",
                                 ", rows over their masses"};
    text_ << names[static_cast<int>(mass_)];
    const double tiny = chance(0.5) ? 0 : power_of_ten(-30, -8);
    const int64_t spacing = chance(0.7) ? 2 : 2 + below(n_ / 10);
    if (mass_ == Mass::partly_massless) text_ << tiny << " between every " << spacing;
    const std::vector<double> density = field_or_ones(mass_ == Mass::none ? 0 : 0.5, "density", 12);
    for (int64_t i = 0; i < n_; ++i) {
      double mass = density[i];
      if (mass_ == Mass::in_rows) mass = std::ldexp(1, std::ilogb(mass));
      if (mass_ == Mass::partly_massless && i % spacing != 0) mass = tiny;
      m_.push_back({i, i, mass});
      if (const int64_t j = i + width_; mass_ == Mass::consistent && j < n_) {
        m_.insert(m_.end(), {{i, i, mass}, {i, j, mass}, {j, i, mass}, {j, j, mass}});
      }
    }
  }

  // A nonsymmetric problem's low end is asked for with a sigma.
  void draw_request() {
    const Kind kinds[] = {Kind::nearest,   Kind::nearest,  Kind::largest_magnitude,
                          Kind::rightmost, Kind::leftmost, Kind::leftmost};
    wanted_ = {kinds[below(is_hermitian_ ? 6 : 4)], 1 + below(6)};
    if (mass_ == Mass::partly_massless && wanted_.kind != Kind::leftmost) {
      wanted_.kind = Kind::nearest;
    }
    if (wanted_.kind == Kind::nearest && chance(0.4)) wanted_.sigma = point_in_spectrum();
    if (flow_ != 0 && chance(0.3)) wanted_.sigma *= Complex(1, 0.05);
  }

  double point_in_spectrum() {
    const Vector stiffness = diagonal(from_triplets(n_, n_, a_), 0);
    const Vector masses = diagonal(from_triplets(n_, n_, m_), 0);
    const int64_t row = mass_ == Mass::partly_massless ? 0 : below(n_);
    return power_of_ten(-4, 0) * stiffness[row].real() / masses[row].real();
  }

  void shift_and_flip() {
    const double shift = chance(0.5) ? point_in_spectrum() : 0;
    const double sign = chance(0.5) ? 1 : -1;
    text_ << ", shifted by " << shift << (sign < 0 ? " and negated" : "");
    for (const auto& [row, column, value] : m_) a_.push_back({row, column, -shift * value});
    for (Triplet& entry : a_) entry.value *= sign;
    penalty_ *= sign;
    wanted_.sigma *= sign;
  }

  // As by other units for the unknowns. Without masses, it changes the eigenvalues.
  void scale_both_sides() {
    const std::vector<double> units = field("units", 6);
    for (auto& [row, column, value] : a_) value *= units[row] * units[column];
    if (mass_ == Mass::none || mass_ == Mass::in_rows) return;
    for (auto& [row, column, value] : m_) value *= units[row] * units[column];
  }

  // A similarity, which may also drift along the strip, as convection does.
  void scale_exactly(EigenProblem& problem) {
    const std::vector<double> factors = field_or_ones(0.7, "a similarity", 12);
    const double drift = width_ > 0 && chance(0.3) ? power_of_ten(-2, 0.3) : 0;
    if (drift != 0) text_ << ", a drift of " << drift;
    const auto exponent = [&](int64_t i) {
      const int64_t along = width_ > 0 ? i / width_ : 0;
      return std::ilogb(factors[i]) + static_cast<int>(drift * static_cast<double>(along));
    };
    const Vector masses = diagonal(problem.unscaled_m, 0);
    std::vector<Triplet> entries = triplets_of(problem.a);
    for (auto& [row, column, value] : entries) {
      value *= std::ldexp(1, exponent(row) - exponent(column));
      if (mass_ == Mass::in_rows) value /= masses[row].real();
    }
    problem.a = from_triplets(n_, n_, entries);
  }

  Vector start() {
    if (chance(0.7)) return {};
    const int64_t kind = below(3);
    const char* const names[] = {"ones", "noise in the first third", "one spike"};
    text_ << ", starting from " << names[kind];
    Vector values(n_, kind == 0 ? 1 : 0);
    for (int64_t i = 0; kind == 1 && i < n_ / 3; ++i) values[i] = uniform(-1, 1);
    if (kind == 2) values[below(n_)] = 1;
    return values;
  }

  std::mt19937_64& engine_;
  ScalarKind scalar_;
  int64_t n_;
  bool is_hermitian_;
  std::ostringstream text_;
  std::vector<Triplet> a_, m_;
  int64_t width_ = 0;  // From a row to its neighbour along the strip; zero without one.
  double flow_ = 0;
  Mass mass_ = Mass::none;
  std::vector<int64_t> penalty_rows_;
  double penalty_ = 0;
  WantedValues wanted_{};
  double zero_level_ = 0;
  double widest_span_ = HUGE_VAL;
};

}  // namespace

EigenProblem draw_eigen_problem(std::mt19937_64& engine, std::int64_t rows, ScalarKind scalar) {
  return Generator(engine, rows, scalar).draw();
}

}  // namespace accuracy
