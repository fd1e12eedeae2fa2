#pragma once

#include <optional>

#include <cusk/internal/operator.hpp>
#include <cusk/sparse/packed.hpp>

#include "multigrid/coarsening/corners.hpp"
#include "multigrid/levels.hpp"
#include "multigrid/source/node_layout.hpp"
#include "multigrid/source/rescaling.hpp"
#include "multigrid/source/vector_map.hpp"

namespace cusk::detail::amg {

std::optional<SlicedRows> rows_of(const Slices& slices);

/// Finds out what kind of system A is, and makes the matrix that the levels are built on. Mostly
/// that is A. But it may be renumbered by node, cut down to each unknown's couplings with its own
/// kind, rescaled, or damped.
class Source {
 public:
  struct Given {
    csr::Matrix a;              ///< In double precision, with 32-bit indices.
    const ComplexParts* parts;  ///< If A is complex. `a` is then their real part.
    std::optional<SlicedRows> sliced;
    RowSurvey rows;
    bool is_symmetric;  ///< `a` is.
    bool is_hermitian;  ///< A is.
    bool is_wave;

    double epsilon;  ///< Of its own type.
    const Halo* halo = nullptr;
  };

  /// `found` are coordinates that a search has recovered. Throws for a block size or vectors that
  /// do not suit A. Waits.
  Source(const Given& given, const linalg::SolverOptions& options,
         const std::optional<Array<double>>& found);

  /// For a matrix with the first one's pattern. Waits.
  Finest finest(const Given& given);

  // These are known after the first finest(), and may be taken once.
  const SystemKind& kind() const { return kind_; }
  std::optional<NearNullSpace> take_vectors();
  std::optional<NodeInterpolation> take_lower_degree() {
    return std::exchange(lower_, std::nullopt);
  }

  /// Whether the levels take the caller's vectors as they are. Otherwise the maps apply.
  bool is_plain() const { return !layout_ && !scaling_ && !is_turned_; }
  VectorMap map_of_input(bool is_adjoint) const;
  VectorMap map_of_result(bool is_adjoint) const;

  bool is_rescaled() const { return scaling_.has_value(); }
  bool is_scaled_exactly() const { return rescaling_ && rescaling_->is_exact; }
  bool may_be_scaled() const { return rescaling_ && rescaling_->may_be_scaled; }
  bool is_turned() const { return is_turned_; }
  bool is_decoupled() const { return own_kind_.has_value(); }
  const std::optional<UntypedArray>& constant() const { return constant_; }  ///< As in LevelFacts.
  int block() const { return block_; }
  const std::vector<std::string>& used_hints() const { return used_; }
  std::size_t plan_bytes() const;

 private:
  void find_vectors(const Given& given, const linalg::SolverOptions& options, const Nodes& nodes);
  void classify(const Finest& finest, const Given& given);
  bool take_given_prolongator(int block);
  bool find_lower_degree(const Finest& finest, bool may_be_hierarchical);
  void rescale(Finest& finest, bool is_symmetric);
  void pack(Finest& finest);

  struct Scaling {
    Array<double> left, right;
  };

  linalg::Hints hints_;
  std::vector<std::string> used_;
  SystemKind kind_;
  int block_ = 1;
  bool is_turned_;
  std::optional<Array<double>> vectors_;
  std::optional<NodeLayout> layout_;
  std::optional<Parents> modal_;
  std::optional<NodeInterpolation> lower_;
  std::optional<csr::Pattern> own_kind_;
  std::optional<RescalingPlan> rescaling_;
  std::optional<Scaling> scaling_;
  std::optional<UntypedArray> constant_;
  std::optional<UntypedArray> mass_;  // The hint's row sums.
  std::optional<sparse::Packed<double>> packed_;
};

}  // namespace cusk::detail::amg
