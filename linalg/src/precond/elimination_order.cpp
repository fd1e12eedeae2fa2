#include "precond/elimination_order.hpp"

#include <cusk/internal/csr_patterns.hpp>
#include <cusk/internal/reduce.hpp>
#include <cusk/sparse/graphs.hpp>

#include "precond/wavefront.hpp"

namespace cusk::detail {
namespace {

using namespace csr;

// One more than the highest among the earlier neighbours.
struct FindLevel {
  PatternView graph;
  int64_t* levels;

  struct State {
    int64_t row, k, level;
  };

  CUSK_HOST_DEVICE State start(int64_t row) const { return {row, graph.indptr[row], 0}; }
  CUSK_HOST_DEVICE bool is_blocked(const State& at) const {
    return load_relaxed(levels[graph.indices[at.k]]) < 0;
  }
  CUSK_HOST_DEVICE bool advance(State& at) const {
    for (; at.k < graph.indptr[at.row + 1] && graph.indices[at.k] < at.row; ++at.k) {
      const int64_t level = load_relaxed(levels[graph.indices[at.k]]);
      if (level < 0) return false;
      at.level = greater(at.level, level + 1);
    }
    store_relaxed(levels[at.row], at.level);
    return true;
  }
};

struct LacksDiagonal {
  PatternView a;
  CUSK_HOST_DEVICE bool operator()(int64_t row) const { return a.find(row, row) < 0; }
};

struct PlaceDiagonal {
  PatternView a;
  Indices positions;
  CUSK_HOST_DEVICE void operator()(int64_t row) const { positions.set(row, a.place(row, row)); }
};

UntypedArray levels_of(const Pattern& graph) {
  const UntypedArray levels = counting(graph.rows(), int64, graph.device(), -1, 0);
  Wavefront(graph.device())
      .run(graph.rows(), FindLevel{view_of(graph), values_out<int64_t>(levels)});
  return converted(levels, graph.index_type());
}

}  // namespace

EliminationOrder::EliminationOrder(const Pattern& a, linalg::Precond kind)
    : first_without_diagonal(find_first(a.device(), a.rows(), LacksDiagonal{view_of(a)})) {
  const Device device = a.device();
  const Pattern graph = undirected(a, "a factorization");
  rows = sort_keys(kind == linalg::Precond::sgs ? greedy_coloring(graph).labels : levels_of(graph),
                   a.rows())
             .order;

  // A stored zero without a mirror image would make IC(0)'s factors differ.
  Pattern wanted = kind == linalg::Precond::ic0 ? graph : a;
  if (first_without_diagonal) {
    wanted = unite(wanted, {a.shape, counting(a.rows() + 1, a.index_type(), device),
                            counting(a.rows(), a.index_type(), device)})
                 .pattern;
  }
  entries = permuted(wanted, rows);
  if (wanted.nnz() != a.nnz()) copy_indices(entries.source, unite(a, wanted).in_a, entries.source);
  diagonal = allocate(a.index_type(), a.rows(), device);
  for_each(device, a.rows(), PlaceDiagonal{view_of(entries.pattern), to_write(diagonal)});
}

}  // namespace cusk::detail
