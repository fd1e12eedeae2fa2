#include <algorithm>

#include <cusk/internal/reduce_ranges.hpp>

#include "formats/validate.hpp"
#include "spgemm/bins.hpp"

namespace cusk::detail::csr {
namespace {

constexpr int least_bits = 3;
// A row's level is its table's bits, or one of these.
constexpr int nothing_to_do = 0;
constexpr int heavy = 31;

struct Work {
  int64_t products = 0;
  int64_t least_entries = 0;
};

struct RowWork : Work {
  friend CUSK_HOST_DEVICE RowWork operator+(RowWork a, RowWork b) {
    return {{a.products + b.products, greater(a.least_entries, b.least_entries)}};
  }
};

struct TotalWork : Work {
  friend CUSK_HOST_DEVICE TotalWork operator+(TotalWork a, TotalWork b) {
    return {{a.products + b.products, a.least_entries + b.least_entries}};
  }
};

struct SurveyRow {
  PatternView a, b;
  Indices products, least_entries;

  CUSK_HOST_DEVICE Span span(int64_t row) const { return {a.indptr[row], a.indptr[row + 1]}; }
  CUSK_HOST_DEVICE RowWork term(int64_t /*row*/, int64_t k) const {
    const int64_t length = b.length(a.indices[k]);
    return {{length, length}};
  }
  CUSK_HOST_DEVICE void store(int64_t row, RowWork work) const {
    products.set(row, work.products);
    least_entries.set(row, work.least_entries);
  }
};

// Takes the lower bounds out of `sizes`, and leaves it ready for counting.
struct TotalUp {
  Indices products, sizes;
  CUSK_HOST_DEVICE TotalWork operator()(int64_t row) const {
    const TotalWork work{{products[row], sizes[row]}};
    sizes.set(row, work.products == 0 ? 0 : -1);
    return work;
  }
};

struct ChooseLevel {
  Sizing sizing;
  ProductLimits limits;
  int64_t columns;
  PatternView a;
  Indices products, sizes, levels;

  CUSK_HOST_DEVICE static int bits_holding(int64_t slots) {
    int bits = least_bits;
    while (bits < heavy && (int64_t{1} << bits) < slots) ++bits;
    return bits;
  }

  // At most two thirds full.
  CUSK_HOST_DEVICE static int64_t slots_for(int64_t entries) { return entries + (entries + 1) / 2; }

  CUSK_HOST_DEVICE int level_of(int64_t row) const {
    const int64_t size = sizes[row];
    if (sizing == Sizing::exact && size != 0) {
      const int bits = size < 0 ? heavy : bits_holding(slots_for(size));
      return bits > limits.table_bits ? heavy : bits;
    }
    if (size >= 0 || a.length(row) > limits.row_length) return nothing_to_do;
    int64_t slots = slots_for(lesser(products[row], columns));
    if (sizing == Sizing::hopeful) slots = lesser(slots, greater<int64_t>(64, products[row] / 2));
    return lesser(bits_holding(slots), limits.table_bits);
  }

  CUSK_HOST_DEVICE void operator()(int64_t row) const { levels.set(row, level_of(row)); }
};

}  // namespace

Binner::Binner(const Pattern& a, const Pattern& b, const ProductLimits& limits)
    : a_(a),
      columns_(b.columns()),
      limits_(limits),
      products_(allocate(int64, a.rows(), a.device())),
      sizes_(new_counts(a.rows(), a.device())) {
  reduce_ranges(a.device(), a.rows(),
                SurveyRow{view_of(a), view_of(b), to_write(products_), to_write(sizes_)});
  const TotalWork total =
      sum_on_host(a.device(), a.rows(), TotalUp{to_read(products_), to_write(sizes_)});
  require_fits(total.least_entries, "or more entries", a.index_type());
  const int64_t mean_length = total.products / std::max<int64_t>(a.nnz(), 1);
  width_ = static_cast<int>(std::bit_ceil<uint64_t>(std::clamp<int64_t>(mean_length, 2, 32)));
}

Bins Binner::bins(Sizing sizing) const {
  const UntypedArray levels = allocate(index_type_for(a_.rows()), a_.rows(), a_.device());
  for_each(a_.device(), a_.rows(),
           ChooseLevel{sizing, limits_, columns_, view_of(a_), to_read(products_), to_read(sizes_),
                       to_write(levels)});
  const Sorted sorted = sort_keys(levels, heavy);
  const auto starts = Array<int64_t>(offsets_of(sorted.keys, heavy + 1, int64)).to_vector();
  const auto rows_at = [&](int level) {
    return part(sorted.order, starts[level], starts[level + 1] - starts[level]);
  };
  Bins bins{{}, rows_at(heavy)};
  for (int bits = least_bits; bits < heavy; ++bits) {
    if (starts[bits + 1] > starts[bits]) bins.hashed.push_back({rows_at(bits), bits, width_});
  }
  return bins;
}

}  // namespace cusk::detail::csr
