#include "spgemm/teams.hpp"

namespace cusk::detail::csr {
namespace {

template <class Index>
struct Factors {
  TypedPattern<Index> a, b;

  // Returns how many columns this lane was the first to insert, or -1. Order does not matter here,
  // so a team that is wider than B's rows takes several at once.
  CUSK_HOST_DEVICE int insert_row(int64_t row, const Team& team, const Table<Index>& table) const {
    using Position = std::make_unsigned_t<Index>;
    table.clear(team);
    int added = 0;
    const Position last = a.indptr[row + 1];
    for (Position k = Position(a.indptr[row]) + team.lane / team.width; k < last;
         k += team.size / team.width) {
      const Position end = b.indptr[a.indices[k] + 1];
      for (Position j = Position(b.indptr[a.indices[k]]) + (team.lane & (team.width - 1)); j < end;
           j += team.width) {
        const int outcome = table.insert(b.indices[j]);
        if (outcome < 0) return -1;
        added += outcome;
      }
    }
    return added;
  }
};

// Negative if any lane's is.
CUSK_HOST_DEVICE int team_total([[maybe_unused]] const Team& team, int own,
                                [[maybe_unused]] void* memory) {
#ifdef __CUDA_ARCH__
  int* total = static_cast<int*>(memory);
  team.sync();
  if (team.lane == 0) *total = 0;
  team.sync();
  atomicAdd(total, own < 0 ? -(1 << 20) : own);
  team.sync();
  return *total;
#else
  return own;
#endif
}

template <class Index>
struct CountColumns {
  Factors<Index> factors;
  int64_t* sizes;

  CUSK_HOST_DEVICE void operator()(int64_t row, const Team& team, void* memory, int bits) const {
    const Table<Index> table{static_cast<typename Table<Index>::Key*>(memory), bits};
    const int total = team_total(team, factors.insert_row(row, team, table), memory);
    if (team.lane == 0) sizes[row] = greater(total, -1);
  }
};

// Vacant slots end up last.
template <class Index>
CUSK_HOST_DEVICE void sort_table([[maybe_unused]] const Team& team, const Table<Index>& table) {
  auto* keys = table.keys;
#ifdef __CUDA_ARCH__
  // K. E. Batcher's bitonic network.
  for (int run = 2; run <= table.size(); run *= 2) {
    for (int gap = run / 2; gap > 0; gap /= 2) {
      team.sync();
      for (int pair = team.lane; pair < table.size() / 2; pair += team.size) {
        const int low = 2 * pair - (pair & (gap - 1));
        const auto x = keys[low];
        const auto y = keys[low + gap];
        if ((x > y) == ((low & run) == 0)) {
          keys[low] = y;
          keys[low + gap] = x;
        }
      }
    }
  }
  team.sync();
#else
  std::sort(keys, std::remove(keys, keys + table.size(), Table<Index>::vacant));
#endif
}

template <class Index>
struct ListColumns {
  Factors<Index> factors;
  const Index* indptr;
  Index* indices;

  CUSK_HOST_DEVICE void operator()(int64_t row, const Team& team, void* memory, int bits) const {
    const Table<Index> table{static_cast<typename Table<Index>::Key*>(memory), bits};
    factors.insert_row(row, team, table);
    sort_table(team, table);
    const auto length = static_cast<int>(indptr[row + 1] - indptr[row]);
    for (int i = team.lane; i < length; i += team.size) {
      indices[indptr[row] + i] = static_cast<Index>(table.keys[i]);
    }
  }
};

}  // namespace

void count_columns(const Bin& bin, const Pattern& a, const Pattern& b, const UntypedArray& sizes) {
  with_index_type(a.index_type(), [&]<class Index>(Index /*type*/) {
    run_teams(bin, sizeof(Index),
              CountColumns<Index>{{TypedPattern<Index>(a), TypedPattern<Index>(b)},
                                  values_out<int64_t>(sizes)});
  });
}

void list_columns(const Bin& bin, const Pattern& a, const Pattern& b, const Pattern& product) {
  with_index_type(a.index_type(), [&]<class Index>(Index /*type*/) {
    run_teams(bin, sizeof(Index),
              ListColumns<Index>{{TypedPattern<Index>(a), TypedPattern<Index>(b)},
                                 values_in<Index>(product.indptr),
                                 values_out<Index>(product.indices)});
  });
}

}  // namespace cusk::detail::csr
