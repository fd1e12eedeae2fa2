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
    for (int slot = team.lane; slot < table.size(); slot += team.size) sums[slot] = K{};
    table.clear(team);
    const Position first = Position(c.indptr[row]) + team.lane;
    const Position last = c.indptr[row + 1];
    for (Position k = first; k < last; k += team.size) table.insert(c.indices[k]);

    const Position end = a.indptr[row + 1];
    ScaledRow next = scaled_row(a.indptr[row], end);
    for (Position k = a.indptr[row]; k < end; ++k) {
      const ScaledRow own = next;
      next = scaled_row(k + 1, end);
      team.sync();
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

}  // namespace

void sum_products(const Bin& bin, const Matrix& a, const Matrix& b, const Matrix& product) {
  with_scalar_type(a.data.dtype, [&]<class K>(K /*type*/) {
    with_index_type(a.index_type(), [&]<class Index>(Index /*type*/) {
      using Typed = TypedPattern<Index>;
      run_teams(bin, sizeof(K) + sizeof(Index),
                SumProducts<K, Index>{Typed(a), Typed(b), Typed(product), values_in<K>(a.data),
                                      values_in<K>(b.data), values_out<K>(product.data)});
    });
  });
}

}  // namespace cusk::detail::csr
