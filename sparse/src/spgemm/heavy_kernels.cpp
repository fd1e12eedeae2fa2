#include <algorithm>

#include <cusk/internal/csr_patterns.hpp>
#include <cusk/internal/reduce_ranges.hpp>
#include <cusk/internal/segments.hpp>

#include "formats/validate.hpp"
#include "spgemm/heavy_rows.hpp"
#include "structure/compress.hpp"

namespace cusk::detail::csr {
namespace {

struct MeasureRowOfB {
  PatternView b;
  Indices columns, counts;
  CUSK_HOST_DEVICE void operator()(int64_t k) const { counts.set(k, b.length(columns[k])); }
};

// The products from `start` on.
struct Chunk {
  PatternView b;
  Indices columns, firsts, labels;
  int64_t entries, start;

  struct Product {
    int64_t entry, in_b;
  };

  CUSK_HOST_DEVICE Product operator[](int64_t i) const {
    const int64_t entry = segment_of(firsts, entries, start + i);
    return {entry, b.indptr[columns[entry]] + start + i - firsts[entry]};
  }
};

struct WritePair {
  Chunk chunk;
  int64_t first_label;
  Indices rows, columns;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const Chunk::Product product = chunk[i];
    rows.set(i, chunk.labels[product.entry] - first_label);
    columns.set(i, chunk.b.indices[product.in_b]);
  }
};

struct WriteSize {
  PatternView piece;
  Indices rows, sizes;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { sizes.set(rows[i], piece.length(i)); }
};

struct CopyColumn {
  PatternView piece;
  Indices labels, rows, indptr, indices;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    indices.set(indptr[rows[labels[k]]] + k - piece.indptr[labels[k]], piece.indices[k]);
  }
};

struct PlaceProduct {
  Chunk chunk;
  PatternView c;
  Indices rows, source, places, in_a, in_b;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const Chunk::Product product = chunk[i];
    places.set(i, c.place(rows[chunk.labels[product.entry]], chunk.b.indices[product.in_b]));
    in_a.set(i, source[product.entry]);
    in_b.set(i, product.in_b);
  }
};

// The first of each run of equal places sums it.
template <class K>
struct AddRun {
  Indices places, order;
  int64_t count;
  const K* products;
  K* values;

  CUSK_HOST_DEVICE bool begins(int64_t i) const { return i == 0 || places[i - 1] != places[i]; }

  CUSK_HOST_DEVICE Span span(int64_t i) const {
    if (!begins(i)) return {};
    int64_t reach = 1;
    while (i + reach < count && places[i + reach] == places[i]) reach *= 2;
    return {i, lower_bound(places, i + reach / 2, lesser(i + reach, count), places[i] + 1)};
  }
  CUSK_HOST_DEVICE Wide<K> term(int64_t /*i*/, int64_t k) const {
    return convert<Wide<K>>(products[order[k]]);
  }
  CUSK_HOST_DEVICE void store(int64_t i, Wide<K> sum) const {
    if (begins(i)) values[places[i]] = convert<K>(convert<Wide<K>>(values[places[i]]) + sum);
  }
};

}  // namespace

HeavyRows::HeavyRows(const Pattern& a, const Pattern& b, const UntypedArray& rows, int64_t chunk)
    : rows_(rows),
      entries_(chosen_rows(a, rows)),
      labels_(rows_of(entries_.pattern)),
      firsts_(new_counts(labels_.size(), a.device())),
      chunk_(chunk) {
  for_each(a.device(), labels_.size(),
           MeasureRowOfB{view_of(b), to_read(entries_.pattern.indices), to_write(firsts_)});
  products_ = scan(firsts_);
}

std::vector<Pattern> HeavyRows::count_columns(const Pattern& b, const UntypedArray& sizes) const {
  const Device device = b.device();
  const DType index_type = b.index_type();
  std::vector<Pattern> pieces;
  UntypedArray open_row = allocate(index_type, 0, device);
  int64_t finished = 0;
  int64_t nnz = 0;
  for (int64_t start = 0, count = 0; start < products_; start += count) {
    // The open row is sorted again, so a chunk is no shorter than it.
    const int64_t carried = open_row.size();
    count = std::min(std::max(chunk_, carried), products_ - start);
    const Pairs pairs{zero_values(index_type, carried + count, device),
                      allocate(index_type, carried + count, device)};
    assign(part(pairs.columns, 0, carried), open_row);
    for_each(device, count,
             WritePair{{view_of(b), to_read(entries_.pattern.indices), to_read(firsts_),
                        to_read(labels_), labels_.size(), start},
                       finished,
                       to_write(part(pairs.rows, carried, count)),
                       to_write(part(pairs.columns, carried, count))});
    const int64_t touched = element(pairs.rows, -1) + 1;
    const Pattern merged = compress({touched, b.columns()}, pairs, index_type).pattern;

    const int64_t complete = start + count == products_ ? touched : touched - 1;
    const int64_t split = element(merged.indptr, complete);
    require_fits(nnz += split, "or more entries", index_type);
    pieces.push_back({{complete, b.columns()},
                      part(merged.indptr, 0, complete + 1),
                      copy(part(merged.indices, 0, split), device)});
    for_each(device, complete,
             WriteSize{view_of(pieces.back()), to_read(part(rows_, finished, complete)),
                       to_write(sizes)});
    open_row = part(merged.indices, split, merged.nnz() - split);
    finished += complete;
  }
  return pieces;
}

void HeavyRows::list_columns(const std::vector<Pattern>& pieces, const Pattern& product) const {
  int64_t finished = 0;
  for (const Pattern& piece : pieces) {
    const UntypedArray labels = rows_of(piece);
    for_each(
        product.device(), piece.nnz(),
        CopyColumn{view_of(piece), to_read(labels), to_read(part(rows_, finished, piece.rows())),
                   to_read(product.indptr), to_write(product.indices)});
    finished += piece.rows();
  }
}

void HeavyRows::add_products(const Matrix& a, const Matrix& b, const Matrix& product) const {
  const Device device = a.device();
  for (int64_t start = 0; start < products_; start += chunk_) {
    const int64_t count = std::min(chunk_, products_ - start);
    const UntypedArray places = allocate(a.index_type(), count, device);
    const Source from_a{a.data, allocate(a.index_type(), count, device)};
    const Source from_b{b.data, allocate(a.index_type(), count, device)};
    for_each(device, count,
             PlaceProduct{{view_of(b), to_read(entries_.pattern.indices), to_read(firsts_),
                           to_read(labels_), labels_.size(), start},
                          view_of(product),
                          to_read(rows_),
                          to_read(entries_.source),
                          to_write(places),
                          to_write(from_a.positions),
                          to_write(from_b.positions)});
    const UntypedArray products = allocate(a.data.dtype, count, device);
    combine(Op::multiply, products, from_a, from_b);
    const Sorted sorted = sort_keys(places, product.nnz() - 1);
    with_kernel_type(products.dtype, [&]<class K>(K /*type*/) {
      reduce_ranges(device, count,
                    AddRun<K>{to_read(sorted.keys), to_read(sorted.order), count,
                              values_in<K>(products), values_out<K>(product.data)});
    });
  }
}

}  // namespace cusk::detail::csr
