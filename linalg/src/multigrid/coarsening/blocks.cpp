#include "multigrid/coarsening/blocks.hpp"

#include "base/halo/node_halo.hpp"
#include "multigrid/block_matrix.hpp"
#include "multigrid/coarsening/strength.hpp"
#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

struct Kinds {
  Kinds(const csr::Matrix& matrix, int size, const Halo* halo = nullptr)
      : a(matrix),
        block(size),
        own(matrix.rows()),
        ghosts(halo != nullptr ? pointer(halo->numbering().ghosts) : nullptr) {}

  CsrEntries a;
  uint32_t block;
  int64_t own;
  const int64_t* ghosts;

  CUSK_HOST_DEVICE bool match(int64_t i, int32_t j) const {
    const auto kind =
        j < own ? static_cast<uint32_t>(j) % block : static_cast<uint32_t>(ghosts[j - own] % block);
    return static_cast<uint32_t>(i) % block == kind;
  }
};

struct CountOwnKind : Kinds {
  int64_t* counts;

  // Returns 1 for a row whose other couplings cancel.
  CUSK_HOST_DEVICE int64_t operator()(int64_t i, const Lanes& lanes) const {
    int count = 0;
    double others = 0;
    double their_size = 0;
    a.each(i, lanes, a.values, [&](Position, int32_t j, double value) {
      const bool is_own = match(i, j);
      const double other = is_own ? 0 : value;
      count += is_own ? 1 : 0;
      others += other;
      their_size += std::fabs(other);
    });
    count = lanes.sum(count);
    others = lanes.sum(others);
    their_size = lanes.sum(their_size);
    if (!lanes.leads()) return 0;
    counts[i] = count;
    return std::fabs(others) <= 1e-3 * their_size ? 1 : 0;
  }
};

struct LooksLikeNode : Kinds {
  Sample nodes;
  double tolerance;

  CUSK_HOST_DEVICE int64_t operator()(int64_t number) const {
    const int64_t first = nodes[number] * block;
    for (int64_t i = first; i < first + block; ++i) {
      double others = 0;
      double their_size = 0;
      for (Position k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
        const double other = match(i, a.indices[k]) ? 0 : a.values[k];
        others += other;
        their_size += std::fabs(other);
      }
      if (!(std::fabs(others) < tolerance * their_size)) return 0;
    }
    return 1;
  }
};

struct CopyOwnKind : Kinds {
  const Position* indptr;
  int32_t* indices;
  double* values;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const Position last = a.indptr[i + 1];
    Position next = indptr[i];
    for (Position k = a.indptr[i] + lanes.lane; in_any_lane(k < last); k += lanes.count) {
      const bool keeps = k < last && match(i, a.indices[k]);
      const Lanes::Tally kept = lanes.tally(keeps);
      if (keeps) {
        indices[next + kept.before] = a.indices[k];
        values[next + kept.before] = a.values[k];
      }
      next += kept.total;
    }
  }
};

// Of the matrix scaled to a unit diagonal, so that neither units nor a penalty on one unknown of a
// node hide its other couplings.
struct MeasureBlocks {
  CsrGraph nodes;
  CsrEntries a;  // Of dense blocks.
  const double* diagonal;
  int block;
  double* norms;

  CUSK_HOST_DEVICE double norm_at(int64_t i, int64_t j, int64_t k) const {
    double sum = 0;
    for (int r = 0; r < block; ++r) {
      for (int c = 0; c < block; ++c) {
        const double value = a.values[a.indptr[i * block + r] + (k - nodes.indptr[i]) * block + c];
        sum += std::fabs(value / diagonal[i * block + r] * (value / diagonal[j * block + c]));
      }
    }
    return std::sqrt(sum);
  }

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    nodes.each(i, lanes, [&](Position k, int32_t j) { norms[k] = j == i ? 1 : -norm_at(i, j, k); });
  }
};

}  // namespace

int cancelling_block_size(const csr::Matrix& a, double epsilon, double least_share) {
  for (int block = 2; block <= 6; ++block) {
    if (a.rows() % block != 0) continue;
    const Sample nodes(a.rows() / block);
    const LooksLikeNode looks{{a, block}, nodes, 1e-6 + 10 * epsilon};
    const auto found = static_cast<double>(sum_on_host(a.device(), nodes.count, looks));
    if (found >= least_share * static_cast<double>(nodes.count)) return block;
  }
  return 1;
}

Decoupling plan_decoupling(const csr::Matrix& a, int block, const Halo* halo) {
  const UntypedArray counts = csr::new_counts(a.rows(), a.device());
  const int64_t cancelling = sum_rows_on_host(
      teams_for(a), CountOwnKind{{a, block, halo}, csr::values_out<int64_t>(counts)});
  return {pattern_from_counts(a.shape, counts),
          space_of(halo).allreduce(4 * cancelling - a.rows()) >= 0};
}

csr::Matrix decoupled(const csr::Matrix& a, int block, const csr::Pattern& pattern,
                      const Halo* halo) {
  csr::Matrix own{pattern, allocate(a.data.dtype, pattern.nnz(), a.device())};
  for_each_row(teams_for(a, 3), CopyOwnKind{{a, block, halo},
                                            csr::values_in<Position>(own.indptr),
                                            csr::values_out<int32_t>(own.indices),
                                            csr::values_out<double>(own.data)});
  return own;
}

csr::Matrix node_matrix(const csr::Matrix& a, int block, const Halo* halo) {
  const Array<double> diagonal =
      with_ghosts(halo, Array<double>(csr::diagonal(a, 0)).reshape({a.rows(), 1}));
  const csr::Pattern pattern = blocks_of(a, block, block).nodes;
  csr::Matrix nodes{pattern, allocate(a.data.dtype, pattern.nnz(), a.device())};
  for_each_row(teams_for(nodes, 1), MeasureBlocks{CsrGraph(nodes), CsrEntries(a), pointer(diagonal),
                                                  block, csr::values_out<double>(nodes.data)});
  return nodes;
}

}  // namespace cusk::detail::amg
