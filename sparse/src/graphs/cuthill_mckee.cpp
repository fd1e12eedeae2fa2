// Each component starts from a pseudo-peripheral vertex: A. George and J. W. H. Liu, "An
// Implementation of a Pseudoperipheral Node Finder" (1979).

#include <algorithm>
#include <span>
#include <vector>

#include <cusk/internal/csr_patterns.hpp>
#include <cusk/sparse/graphs.hpp>

namespace cusk::detail::csr {
namespace {

template <class Index>
class Ordering {
 public:
  explicit Ordering(const Pattern& graph)
      : indptr_(Array<Index>(graph.indptr).to_vector()),
        indices_(Array<Index>(graph.indices).to_vector()),
        seen_(graph.rows()) {
    order_.reserve(graph.rows());
    for (Index vertex = 0; vertex < graph.rows(); ++vertex) {
      if (!seen_[vertex]) add_component(vertex);
    }
    std::reverse(order_.begin(), order_.end());
  }

  const std::vector<Index>& order() const { return order_; }

 private:
  struct Levels {
    int64_t count = 0;
    std::size_t last_start = 0;
  };

  auto by_degree() const {
    return [this](Index a, Index b) {
      return std::pair(indptr_[a + 1] - indptr_[a], a) < std::pair(indptr_[b + 1] - indptr_[b], b);
    };
  }

  void add_unseen_neighbours(Index vertex) {
    const auto first = std::ssize(order_);
    for (Index k = indptr_[vertex]; k < indptr_[vertex + 1]; ++k) {
      if (seen_[indices_[k]]) continue;
      seen_[indices_[k]] = true;
      order_.push_back(indices_[k]);
    }
    std::sort(order_.begin() + first, order_.end(), by_degree());
  }

  // Replaces the order from `first` on by a breadth-first search.
  Levels search_from(Index start, std::size_t first) {
    for (const Index vertex : std::span(order_).subspan(first)) seen_[vertex] = false;
    order_.resize(first);
    order_.push_back(start);
    seen_[start] = true;
    Levels levels;
    for (std::size_t next = first; next < order_.size();) {
      levels = {levels.count + 1, next};
      for (const std::size_t end = order_.size(); next < end; ++next) {
        add_unseen_neighbours(order_[next]);
      }
    }
    return levels;
  }

  void add_component(Index vertex) {
    constexpr int most_searches = 8;
    const std::size_t first = order_.size();
    Levels levels = search_from(vertex, first);
    for (int search = 1; search < most_searches; ++search) {
      const auto last_level = std::span(order_).subspan(levels.last_start);
      const Levels deeper = search_from(*std::ranges::min_element(last_level, by_degree()), first);
      if (deeper.count == levels.count) return;
      levels = deeper;
    }
  }

  std::vector<Index> indptr_;
  std::vector<Index> indices_;
  std::vector<bool> seen_;
  std::vector<Index> order_;
};

template <class Index>
UntypedArray ordered(const Pattern& graph) {
  return from_host(Ordering<Index>(graph).order().data(), dtype_of<Index>(), graph.rows(),
                   graph.device());
}

}  // namespace

UntypedArray reverse_cuthill_mckee(const Pattern& a) {
  const Pattern graph = undirected(a, "reverse_cuthill_mckee");
  return a.index_type() == int32 ? ordered<int32_t>(graph) : ordered<int64_t>(graph);
}

}  // namespace cusk::detail::csr
