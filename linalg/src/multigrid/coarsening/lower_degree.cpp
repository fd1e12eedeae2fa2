#include "multigrid/coarsening/lower_degree.hpp"

#include <cusk/internal/halo/shipping.hpp>
#include <cusk/internal/matrix_info.hpp>

#include "base/halo/node_halo.hpp"
#include "base/halo/positions.hpp"
#include "multigrid/block_view.hpp"
#include "multigrid/coarsening/near_null.hpp"
#include "multigrid/recipe.hpp"

namespace cusk::detail::amg {
namespace {

// That from hexahedra of fifth degree to linear ones. No smoother could bridge more.
constexpr int64_t most_coarsening = 125;

// A node's longest row speaks for it, since a fixed unknown's row may have been emptied.
struct RowsOfNodes {
  CsrEntries p;
  int block;

  CUSK_HOST_DEVICE Position length(int64_t i) const { return p.indptr[i + 1] - p.indptr[i]; }
  CUSK_HOST_DEVICE int64_t row_of(int64_t node) const {
    int64_t longest = node * block;
    for (int64_t i = longest; i < (node + 1) * block; ++i) {
      if (length(i) > length(longest)) longest = i;
    }
    return longest;
  }
};

struct CountWeights : RowsOfNodes {
  int64_t* counts;
  CUSK_HOST_DEVICE void operator()(int64_t node) const { counts[node] = length(row_of(node)); }
};

// Returns the count of weights that mix kinds of unknowns.
struct CopyWeights : RowsOfNodes {
  const Position* indptr;
  int32_t* indices;
  double* weights;

  CUSK_HOST_DEVICE int64_t operator()(int64_t node) const {
    const int64_t i = row_of(node);
    int64_t mixed = 0;
    for (Position n = 0; n < length(i); ++n) {
      const int32_t j = p.indices[p.indptr[i] + n];
      indices[indptr[node] + n] = j / block;
      weights[indptr[node] + n] = p.values[p.indptr[i] + n];
      mixed += j % block != i % block ? 1 : 0;
    }
    return mixed;
  }
};

// Each unknown takes from its own kind. A row that only needs smoothing gets zeros.
struct ExpandWeights {
  BlockGraph p;
  const double *weights, *diagonal;
  double* values;

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const BlockGraph::Row row = p.row(i / p.height);
    const auto kind = static_cast<int>(i % p.height);
    for (Position k = row.first; k < row.last; ++k) {
      for (int c = 0; c < p.width; ++c) {
        values[row.at(k, kind) + c] = c == kind && diagonal[i] != 0 ? weights[k] : 0;
      }
    }
  }
};

// A coarse node takes the vectors from the fine node with its largest weight, which lies on it.
struct InjectVectors {
  CsrEntries r;
  int64_t width;
  const double* fine;
  double* coarse;

  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t node = item / width;
    Position best = r.indptr[node];
    for (Position k = best; k < r.indptr[node + 1]; ++k) {
      if (std::fabs(r.values[k]) > std::fabs(r.values[best])) best = k;
    }
    coarse[item] = fine[r.indices[best] * width + item % width] / r.values[best];
  }
};

class FixedInterpolation final : public Interpolation {
 public:
  FixedInterpolation(const csr::Matrix& weights, int block)
      : weights_(weights.data), p_{weights, block, block}, transpose_(p_) {}

  Operators operators(const LevelMatrix& fine) override {
    const csr::Matrix p{scalar_pattern(p_),
                        allocate(dtype_of<double>(), p_.nnz(), fine.a.device())};
    const Array<double> diagonal = coupled_diagonal(fine.a);
    for_each(p.device(), p.rows(),
             ExpandWeights{BlockGraph(p_), csr::values_in<double>(weights_), pointer(diagonal),
                           csr::values_out<double>(p.data)});
    return {p, transpose_.of(p.data)};
  }

  Blocks blocks() const override { return {p_.height, p_.width}; }

  std::size_t plan_bytes() const override {
    return (3 * sizeof(int32_t) + sizeof(double)) * p_.nodes.nnz();
  }

 private:
  UntypedArray weights_;
  BlockPattern p_;
  BlockTranspose transpose_;
};

class LowerDegreeFirst final : public Coarsening {
 public:
  LowerDegreeFirst(NodeInterpolation first, std::shared_ptr<const Coarsening> rest)
      : first_(std::move(first)), rest_(std::move(rest)) {}

  std::optional<Transfer> coarsen(const LevelMatrix& fine, const Halo* halo) const override {
    if (fine.depth > 0) {
      LevelMatrix linear = fine;
      --linear.depth;
      return rest_->coarsen(linear, halo);
    }
    const int block = fine.near_null ? fine.near_null->block : 1;
    Transfer transfer{std::make_unique<FixedInterpolation>(first_.p, block),
                      halo_of_unknowns(halo_or_null(first_.columns), block)};
    if (!fine.near_null) return transfer;
    const Array<double>& vectors = fine.near_null->vectors;
    const int64_t nodes = first_.columns ? first_.columns->numbering().own : first_.p.columns();
    const auto coarse = empty<double>({nodes * block, vectors.shape(1)}, vectors.device());
    const csr::Matrix r = csr::transpose(first_.p);
    for_each(
        coarse.device(), coarse.size(),
        InjectVectors{CsrEntries(r), block * vectors.shape(1), pointer(vectors), pointer(coarse)});
    transfer.near_null = {coarse, block};
    return transfer;
  }

 private:
  NodeInterpolation first_;
  std::shared_ptr<const Coarsening> rest_;
};

}  // namespace

std::optional<NodeInterpolation> given_interpolation(const SparseOperator& prolongator, int block) {
  const MatrixInfo info(prolongator);
  const Shape& whole = prolongator.whole_shape();
  const Halo* halo = prolongator.halo();
  // Across ranks, a coarse node's vectors may lie on another rank than the node does.
  if (info.is_complex() || !info.has_row_survey() || whole[1] % block != 0 ||
      !coarsens_enough(whole[0], whole[1]) || whole[0] > most_coarsening * whole[1] ||
      (halo != nullptr && block > 1)) {
    return std::nullopt;
  }
  const csr::Matrix given = csr::without_zeros(info.in_double_precision());
  const Device device = given.device();
  const int64_t nodes = given.rows() / block;
  const RowsOfNodes rows{CsrEntries(given), block};
  const UntypedArray counts = csr::new_counts(nodes, device);
  for_each(device, nodes, CountWeights{rows, csr::values_out<int64_t>(counts)});
  const csr::Pattern pattern = pattern_from_counts({nodes, given.columns() / block}, counts);
  const csr::Matrix p{pattern, allocate(dtype_of<double>(), pattern.nnz(), device)};
  if (sum_on_host(
          device, nodes,
          CopyWeights{rows, csr::values_in<Position>(p.indptr), csr::values_out<int32_t>(p.indices),
                      csr::values_out<double>(p.data)}) > 0) {
    return std::nullopt;
  }
  // An empty column would leave the coarse matrix without a diagonal entry.
  const int64_t own = halo != nullptr ? halo->numbering().own : p.columns();
  const csr::Pattern r = halo != nullptr
                             ? transposed(p, prolongator.space().first_row, *halo).entries
                             : csr::transpose(p);
  const UntypedArray used = positions_where(device, own, HasEntries{CsrGraph(r)});
  if (!prolongator.space().any(used.size() < own)) {
    return NodeInterpolation{p, halo != nullptr ? std::optional(*halo) : std::nullopt};
  }
  if (halo != nullptr || used.size() == 0) return std::nullopt;
  return NodeInterpolation{csr::submatrix(p, slice(nodes), used), std::nullopt};
}

std::shared_ptr<const Coarsening> lower_degree_first(NodeInterpolation first,
                                                     std::shared_ptr<const Coarsening> rest) {
  return std::make_shared<LowerDegreeFirst>(std::move(first), std::move(rest));
}

}  // namespace cusk::detail::amg
