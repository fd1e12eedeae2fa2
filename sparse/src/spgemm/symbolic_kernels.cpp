#include "spgemm/sort_table.hpp"
#include "spgemm/teams.hpp"

namespace cusk::detail::csr {
namespace {

template <class Index>
struct Factors {
  TypedPattern<Index> a, b;

  // Returns how many columns this lane was the first to insert, or a negative number that no sum
  // over the team makes up for. Order does not matter here, so a team that is wider than B's rows
  // takes several at once.
  CUSK_HOST_DEVICE int insert_row(int64_t row, const Team& team, const Table<Index>& table) const {
    using Position = std::make_unsigned_t<Index>;
    table.clear(team);
    int added = 0;
    const Position last = a.indptr[row + 1];
    const int rows_at_once = team.size / team.width;
    CUSK_NO_UNROLL
    for (Position k = Position(a.indptr[row]) + team.lane / team.width;
         in_any_lane(k < last && added >= 0); k += rows_at_once) {
      Position j = team.lane & (team.width - 1);
      Position length = 0;
      const Index* columns = b.indices;
      if (k < last) {
        const Index* bounds = b.indptr + a.indices[k];
        columns += bounds[0];
        length = bounds[1] - bounds[0];
      }
      CUSK_NO_UNROLL
      do {
        const auto outcome = table.insert(j < length && added >= 0 ? columns[j] : -1);
        added = outcome.failed ? -2 * table.size() : added + outcome.is_new;
        j += team.width;
      } while (in_any_lane(j < length && added >= 0));
    }
    team.sync();
    return added;
  }
};

CUSK_HOST_DEVICE int team_total([[maybe_unused]] const Team& team, int own,
                                [[maybe_unused]] void* memory) {
#ifdef __CUDA_ARCH__
  for (int gap = lesser(team.size, 32) / 2; gap > 0; gap /= 2)
    own += __shfl_xor_sync(~0U, own, gap);
  if (team.size <= 32) return own;
  int* of_warps = static_cast<int*>(memory);
  if (team.lane % 32 == 0) of_warps[team.lane / 32] = own;
  team.sync();
  own = 0;
  for (int warp = 0; warp < team.size / 32; ++warp) own += of_warps[warp];
#endif
  return own;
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
    run_teams(bin, std::max(1, (1 << bin.bits) / (2 * slots_in_batch)), sizeof(Index),
              CountColumns<Index>{{TypedPattern<Index>(a), TypedPattern<Index>(b)},
                                  values_out<int64_t>(sizes)});
  });
}

void list_columns(const Bin& bin, const Pattern& a, const Pattern& b, const Pattern& product) {
  with_index_type(a.index_type(), [&]<class Index>(Index /*type*/) {
    run_teams(bin, (1 << bin.bits) / slots_in_batch, sizeof(Index),
              ListColumns<Index>{{TypedPattern<Index>(a), TypedPattern<Index>(b)},
                                 values_in<Index>(product.indptr),
                                 values_out<Index>(product.indices)});
  });
}

}  // namespace cusk::detail::csr
