// M. T. Jones and P. E. Plassmann, "A Parallel Graph Coloring Heuristic" (1993). A vertex takes the
// first free colour once its neighbours of higher priority have theirs, so timing changes nothing.

#include <cusk/internal/atomics.hpp>
#include <cusk/internal/csr_patterns.hpp>
#include <cusk/internal/reduce_ranges.hpp>
#include <cusk/sparse/graphs.hpp>

namespace cusk::detail::csr {
namespace {

constexpr int64_t window = 64;

// Of the neighbours that come before a vertex.
struct Neighbours {
  int64_t seen = 0;  ///< This counts the others too.
  int64_t count = 0;
  int64_t colors = 0;    ///< One more than their highest.
  uint64_t hashes = 0;   ///< The sum over their colours.
  uint64_t taken = 0;    ///< A bit for each colour of the window.
  int64_t awaited = -1;  ///< Of those without a colour, the one likely to get it last.

  friend CUSK_HOST_DEVICE Neighbours operator+(Neighbours a, Neighbours b) {
    const bool awaits_b =
        b.awaited >= 0 && (a.awaited < 0 || hash_of(b.awaited) < hash_of(a.awaited));
    return {a.seen + b.seen,     a.count + b.count, greater(a.colors, b.colors),
            a.hashes + b.hashes, a.taken | b.taken, awaits_b ? b.awaited : a.awaited};
  }
};

// A vertex without a colour holds -1 less the first colour of the window that it looks at. It does
// not read its row again until the neighbour that it awaits has a colour.
struct ChooseColor {
  PatternView graph;
  int64_t* colors;
  Indices awaited;

  // Hubs go first, so that their long rows are not read in every round.
  CUSK_HOST_DEVICE bool precedes(int64_t a, int64_t b) const {
    constexpr int64_t hub_degree = 256;
    const int64_t rank_a = graph.length(a) / hub_degree;
    const int64_t rank_b = graph.length(b) / hub_degree;
    return rank_a != rank_b ? rank_a > rank_b : hash_of(a) > hash_of(b);
  }

  CUSK_HOST_DEVICE Span span(int64_t v) const {
    const bool rests =
        load_relaxed(colors[v]) >= 0 || (awaited[v] >= 0 && load_relaxed(colors[awaited[v]]) < 0);
    return rests ? Span{} : Span{graph.indptr[v], graph.indptr[v + 1]};
  }

  CUSK_HOST_DEVICE Neighbours term(int64_t v, int64_t k) const {
    const int64_t other = graph.indices[k];
    if (!precedes(other, v)) return {.seen = 1};
    const int64_t color = load_relaxed(colors[other]);
    if (color < 0) return {.seen = 1, .awaited = other};
    const int64_t bit = color + load_relaxed(colors[v]) + 1;
    return {1, 1, color + 1, hash_of(color), bit >= 0 && bit < window ? uint64_t{1} << bit : 0};
  }

  CUSK_HOST_DEVICE void store(int64_t v, Neighbours around) const {
    const int64_t state = load_relaxed(colors[v]);
    if (state >= 0 || around.seen < graph.length(v)) return;
    awaited.set(v, around.awaited);
    if (around.awaited >= 0) return;
    int64_t bit = 0;
    while (bit < window && ((around.taken >> bit) & 1U) != 0) ++bit;
    if (bit < window) return store_relaxed(colors[v], bit - state - 1);
    // In a clique they have each of the first colours once, and no other window need be read.
    for (int64_t color = 0; color < around.count; ++color) around.hashes -= hash_of(color);
    store_relaxed(colors[v], around.hashes == 0 && around.colors == around.count ? around.count
                                                                                 : state - window);
  }
};

struct Progress {
  int64_t undecided = 0;
  int64_t colors = 0;
  friend CUSK_HOST_DEVICE Progress operator+(Progress a, Progress b) {
    return {a.undecided + b.undecided, greater(a.colors, b.colors)};
  }
};

struct ProgressOf {
  const int64_t* colors;
  CUSK_HOST_DEVICE Progress operator()(int64_t v) const {
    return colors[v] < 0 ? Progress{1, 0} : Progress{0, colors[v] + 1};
  }
};

}  // namespace

Labels greedy_coloring(const Pattern& a) {
  constexpr int rounds_between_looks = 4;
  const Pattern graph = undirected(a, "greedy_coloring");
  const UntypedArray colors = counting(a.rows(), int64, a.device(), -1, 0);
  const UntypedArray awaited = counting(a.rows(), a.index_type(), a.device(), -1, 0);
  const ChooseColor choose{view_of(graph), values_out<int64_t>(colors), to_write(awaited)};
  for (;;) {
    for (int round = 0; round < rounds_between_looks; ++round) {
      reduce_ranges(a.device(), a.rows(), choose);
    }
    const Progress progress = sum_on_host(a.device(), a.rows(), ProgressOf{choose.colors});
    if (progress.undecided == 0) return {progress.colors, converted(colors, a.index_type())};
  }
}

}  // namespace cusk::detail::csr
