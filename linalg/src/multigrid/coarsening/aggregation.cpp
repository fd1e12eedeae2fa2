// Roots are a distance-2 independent set (Bell, Dalton and Olson, "Exposing Fine-Grained
// Parallelism in Algebraic Multigrid Methods", 2012), found by auction: each open row bids for
// itself and its strong neighbours, and takes them if it has the highest bid on all. So only open
// rows work, and the graph need not be symmetric.

#include "multigrid/coarsening/aggregation.hpp"

#include <cusk/internal/atomics.hpp>

#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

constexpr int32_t no_root = -1;
constexpr int flags_in_word = 8;

template <class Item>
struct Linked {
  uint32_t link;
  Item item;
};

struct Auction {
  CsrGraph a;
  const std::uint8_t* links;
  std::uint8_t* is_open;
  uint32_t* bids;
  int32_t* roots;

  /// The row itself, and its strong neighbours.
  template <class Work>
  CUSK_HOST_DEVICE void each_lot(int64_t i, const Lanes& lanes, const Work& work) const {
    if (lanes.lane == 0) work(i);
    a.each(i, lanes, links, [&](Position, int32_t j, std::uint8_t link) {
      if ((link & strong) != 0) work(j);
    });
  }

  /// Whether `of_rows` is not `usual` on one of those.
  template <class Item>
  CUSK_HOST_DEVICE bool differs(int64_t i, const Lanes& lanes, const Item* of_rows,
                                Item usual) const {
    bool found = of_rows[i] != usual;
    if (found) return true;
    const auto fetch = [&](Position k, int32_t j) { return Linked<Item>{links[k], of_rows[j]}; };
    a.each(i, lanes, fetch, [&](Position, int32_t, Linked<Item> other) {
      found |= (other.link & strong) != 0 && other.item != usual;
    });
    return found;
  }
};

struct Open {
  const std::uint8_t* roles;
  int64_t rows;
  Auction auction;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    auction.is_open[i] = i < rows && static_cast<Role>(roles[i]) == Role::strongly_linked ? 1 : 0;
    if (i < rows) auction.roots[i] = no_root;
  }
};

struct Bid : Auction {
  bool is_first;
  int32_t* has_bids;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const bool was_open = !lanes.is_spare && is_open[i] != 0;
    const bool is_late = lanes.any(was_open && !is_first && differs(i, lanes, roots, no_root));
    if (!was_open) return;
    if (is_late) {
      if (lanes.leads()) is_open[i] = 0;
      return;
    }
    if (has_bids != nullptr) store_relaxed(*has_bids, 1);
    each_lot(i, lanes, [&, own = bid_of(i)](int64_t j) { raise_to(bids[j], own); });
  }
};

struct Award : Auction {
  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const uint32_t own = bid_of(i);
    if (lanes.any(lanes.is_spare || is_open[i] == 0 || differs(i, lanes, bids, own))) return;
    each_lot(i, lanes, [&](int64_t j) { roots[j] = static_cast<int32_t>(i); });
    if (lanes.leads()) is_open[i] = 0;
  }
};

// A row without a root takes that of its strongest neighbour. The last pass makes the rest roots.
struct Join {
  CsrEntries a;
  const std::uint8_t *links, *roles;
  const int32_t* roots;
  int32_t* joined;
  std::uint8_t along;
  int64_t* is_root;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    int32_t root = roots[i];
    const bool is_alone = root == no_root && static_cast<Role>(roles[i]) != Role::left_out;
    // Links that differ only by rounding tie, so that the devices agree. A hash settles ties.
    uint64_t best = 0;
    if (is_alone) {
      const auto fetch = [&](Position k, int32_t j) {
        const int32_t theirs = roots[j];
        return Beside<int32_t>{a.values[k], (links[k] & along) != 0 ? theirs : no_root};
      };
      a.each(i, lanes, fetch, [&](Position, int32_t, Beside<int32_t> entry) {
        if (entry.of_column == no_root) return;
        const uint64_t size = (bits_as<uint64_t>(std::fabs(entry.value)) + (1ULL << 43)) >> 44;
        const uint64_t luck = bid_of(i ^ (int64_t{entry.of_column} << 1)) >> 20;
        best = greater(best,
                       (size << 44) | (luck << 32) | (static_cast<uint32_t>(entry.of_column) + 1));
      });
    }
    best = lanes.largest(best);
    if (!lanes.leads()) return;
    if (is_alone) root = static_cast<int32_t>(static_cast<uint32_t>(best) - 1);
    if (is_root != nullptr) {
      if (is_alone && root == no_root) root = static_cast<int32_t>(i);
      is_root[i] = root == i ? 1 : 0;
    }
    joined[i] = root;
  }
};

struct Number {
  const int64_t* roots_before;
  int32_t* roots;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    if (roots[i] != no_root) roots[i] = static_cast<int32_t>(roots_before[roots[i]]);
  }
};

#ifdef __CUDACC__

constexpr int most_rows_in_block = 256 * flags_in_word;

// After the first round few rows are open, but some in most warps. So a block lists its own first.
template <class Work>
__global__ void __launch_bounds__(256)
    open_rows_kernel(int64_t rows, int rows_in_block, int shift, Work work) {
  __shared__ int32_t listed[most_rows_in_block];
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  await_previous_kernel();
  const auto own = static_cast<int>(threadIdx.x);
  const int64_t first = int64_t{blockIdx.x} * rows_in_block + own * flags_in_word;
  if (own * flags_in_word < rows_in_block && first < rows) {
    uint64_t flags = *reinterpret_cast<const uint64_t*>(work.is_open + first);
    int place = flags != 0 ? atomicAdd(&count, __popcll(flags)) : 0;
    for (; flags != 0; flags &= flags - 1) {
      listed[place++] = static_cast<int32_t>(first + __ffsll(flags) / 8);
    }
  }
  __syncthreads();
  for (int item = own; item < RowTeams::items_for(count, shift); item += blockDim.x) {
    const int place = item >> shift;
    work(listed[lesser(place, count - 1)],
         Lanes{item & ((1 << shift) - 1), 1 << shift, place >= count});
  }
}

#endif

template <class Work>
void for_each_open_row(const RowTeams& teams, const Work& work) {
#ifdef __CUDACC__
  if (teams.device.is_cuda()) {
    const auto rows_in_block = static_cast<int>(std::clamp<int64_t>(
        teams.rows / 2048 / flags_in_word * flags_in_word, 256 >> teams.shift, most_rows_in_block));
    return launch(teams.device, open_rows_kernel<Work>, {divide_up(teams.rows, rows_in_block), 256},
                  teams.rows, rows_in_block, teams.shift, work);
  }
#endif
  for_each_row(teams, work);
}

Array<int32_t> find_roots(const csr::Matrix& a, const Links& links) {
  // Hardly any graph is done sooner, and asking costs a wait.
  constexpr int rounds_unasked = 4;
  const Device device = a.device();
  auto roots = empty<int32_t>(a.rows(), device);
  const auto is_open =
      empty<std::uint8_t>(divide_up(a.rows(), flags_in_word) * flags_in_word, device);
  const Buffer flag_and_bids(sizeof(uint32_t) * (32 + a.rows()), device);
  const Auction auction{CsrGraph(a), pointer(links.of_entries), pointer(is_open),
                        pointer_to<uint32_t>(flag_and_bids) + 32, pointer(roots)};
  for_each(device, is_open.size(), Open{pointer(links.roles), a.rows(), auction});
  for (int round = 0;; ++round) {
    const bool asks = round >= rounds_unasked;
    clear(flag_and_bids);
    for_each_open_row(teams_for(a), Bid{auction, round == 0,
                                        asks ? pointer_to<int32_t>(flag_and_bids) : nullptr});
    if (asks && download<int32_t>(flag_and_bids) == 0) return roots;
    for_each_open_row(teams_for(a), Award{auction});
  }
}

}  // namespace

Aggregates aggregate(const csr::Matrix& a, const Links& links) {
  Array<int32_t> roots = find_roots(a, links);
  Array<int32_t> joined = empty<int32_t>(a.rows(), a.device());
  const UntypedArray is_root = csr::new_counts(a.rows(), a.device());
  constexpr int passes = 3;
  for (int pass = 0; pass < passes; ++pass) {
    for_each_row(teams_for(a),
                 Join{CsrEntries(a), pointer(links.of_entries), pointer(links.roles),
                      pointer(roots), pointer(joined), pass == 0 ? strong : pulling,
                      pass == passes - 1 ? csr::values_out<int64_t>(is_root) : nullptr});
    std::swap(roots, joined);
  }
  const int64_t count = csr::scan(is_root);
  for_each(a.device(), a.rows(), Number{csr::values_in<int64_t>(is_root), pointer(roots)});
  return {roots, count};
}

}  // namespace cusk::detail::amg
