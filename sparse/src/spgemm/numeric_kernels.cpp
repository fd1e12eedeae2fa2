#include "spgemm/teams.hpp"

namespace cusk::detail::csr {
namespace {

// The team takes B's rows one after another. A row's columns differ, so each sum has a fixed order
// and needs no atomics.
template <class K, class Index>
struct SumProducts {
  using Position = std::make_unsigned_t<Index>;
  TypedPattern<Index> a, b, c;
  const K* a_values;
  const K* b_values;
  K* c_values;

  struct ScaledRow {
    Position first, last;
    K factor;
  };

  CUSK_HOST_DEVICE ScaledRow scaled_row(Position k, Position end) const {
    if (k >= end) return {};
    return {Position(b.indptr[a.indices[k]]), Position(b.indptr[a.indices[k] + 1]), a_values[k]};
  }

  CUSK_HOST_DEVICE void operator()(int64_t row, const Team& team, void* memory, int bits) const {
    K* sums = static_cast<K*>(memory);
    const Table<Index> table{reinterpret_cast<Position*>(sums + (int64_t{1} << bits)), bits};
    table.clear(team);
    const Position first = Position(c.indptr[row]) + team.lane;
    const Position last = c.indptr[row + 1];
    for (Position k = first; in_any_lane(k < last); k += team.size) {
      const auto inserted = table.insert(k < last ? c.indices[k] : -1);
      if (inserted.is_new) sums[inserted.slot] = K{};
    }

    const Position end = a.indptr[row + 1];
    ScaledRow next = scaled_row(a.indptr[row], end);
    for (Position k = a.indptr[row]; in_any_lane(k < end); ++k) {
      const ScaledRow own = next;
      next = scaled_row(k + 1, end);
      team.sync();
      CUSK_NO_UNROLL
      for (Position j = own.first + team.lane; j < own.last; j += team.size) {
        const K product = own.factor * b_values[j];
        K& sum = sums[table.find(b.indices[j])];
        sum = sum + product;
      }
    }
    team.sync();
    for (Position k = first; k < last; k += team.size) c_values[k] = sums[table.find(c.indices[k])];
  }
};

int lanes_for(const Bin& bin, int slot_bytes) {
  // More memory for each thread would leave a multiprocessor too few of them.
  constexpr int64_t bytes_per_lane = 96;
  const auto for_memory =
      std::bit_ceil<uint64_t>(divide_up(int64_t{slot_bytes} << bin.bits, bytes_per_lane));
  return std::max(std::min(bin.width, 1 << (bin.bits - 1)), static_cast<int>(for_memory));
}

}  // namespace

void sum_products(const Bin& bin, const Matrix& a, const Matrix& b, const Matrix& product) {
  with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) {
    with_index_type(a.index_type(), [&]<class Index>(Index /*type*/) {
      using Typed = TypedPattern<Index>;
      constexpr int slot_bytes = sizeof(K) + sizeof(Index);
      run_teams(bin, lanes_for(bin, slot_bytes), slot_bytes,
                SumProducts<K, Index>{Typed(a), Typed(b), Typed(product), values_in<K>(a.data),
                                      values_in<K>(b.data), values_out<K>(product.data)});
    });
  });
}

}  // namespace cusk::detail::csr
