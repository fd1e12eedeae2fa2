#pragma once

#include <cstdint>
#include <filesystem>

#include <cusk/linalg.hpp>

/// Incompressible flow in the unit square, whose lid moves right at speed 1. Chorin's projection
/// on a staggered grid; arrays are indexed (y, x).
class Flow {
 public:
  using Field = cusk::Array<double>;
  static constexpr double reynolds = 100;

  explicit Flow(int cells);

  /// Throws if the pressure solve fails.
  cusk::linalg::Report advance();

  /// All that the next step depends on.
  void save(const std::filesystem::path& path) const;
  void restore(const std::filesystem::path& path);

  int cells() const { return n_; }
  double time_step() const { return dt_; }
  std::int64_t steps() const { return steps_; }
  double time() const { return static_cast<double>(steps_) * dt_; }

  const Field& pressure() const { return p_; }

  /// At the cells' centres, with three components.
  Field velocity() const;

  /// At the cells' corners.
  Field stream_function() const;

  double largest_divergence() const;

 private:
  void predict() const;
  void project() const;

  int n_;
  double h_;
  double dt_;
  std::int64_t steps_ = 0;

  // On the faces, each with a layer of ghosts behind the walls that it slides along.
  Field u_, v_, u_predicted_, v_predicted_;
  Field p_, source_;
  cusk::linalg::Solver<double> solver_;
  cusk::Graph prediction_, projection_;
};
