#include <bit>

#include <cusk/core/creation.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/items.hpp>
#include <cusk/internal/scan_sort.hpp>

#include "sampling/indices.hpp"

namespace cusk::detail::draws {
namespace {

struct Count {
  int64_t* out;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { out[i] = i; }
};

struct MarkFirstOccurrences {
  const uint64_t* sorted;
  const int64_t* order;
  int64_t* is_first;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    is_first[order[i]] = i == 0 || sorted[i] != sorted[i - 1] ? 1 : 0;
  }
};

struct KeepFirstOccurrences {
  const uint64_t* sorted;
  const int64_t* order;
  const int64_t* rank;
  int64_t count;
  int64_t* out;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t place = rank[order[i]];
    if (place < count && rank[order[i] + 1] > place) out[place] = static_cast<int64_t>(sorted[i]);
  }
};

// From shape (outer, items, inner) to (outer, count, inner).
template <class Item>
struct Take {
  const Item* source;
  const int64_t* indices;
  int64_t items;
  int64_t count;
  int64_t inner;
  Item* out;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t row = i / inner;
    out[i] = source[(row / count * items + indices[row % count]) * inner + i % inner];
  }
};

}  // namespace

Indices sorting_order(Array<uint64_t>& keys, int bits) {
  Indices order = empty<int64_t>(keys.shape(), keys.device());
  for_each(keys.device(), keys.size(), Count{order.data()});
  sort_by_key(keys, order, bits);
  return order;
}

Indices random_order(State& state, int64_t items, Device device) {
  auto keys = empty<uint64_t>(items, device);
  draw(state, keys.untyped(), random::IntegersOptions{.high = UINT64_MAX, .endpoint = true});
  return sorting_order(keys);
}

Indices first_distinct(State& state, int64_t items, int64_t count, Device device) {
  for (int64_t run = count;; run *= 2) {
    State after = state;
    auto values = empty<uint64_t>(run, device);
    draw(after, values.untyped(), random::IntegersOptions{.high = items});
    const Indices order =
        sorting_order(values, static_cast<int>(std::bit_width(static_cast<uint64_t>(items))));
    const Indices rank = empty<int64_t>(run + 1, device);
    for_each(device, run, MarkFirstOccurrences{values.data(), order.data(), rank.data()});
    if (counts_to_offsets(rank) < count) continue;
    Indices out = empty<int64_t>(count, device);
    for_each(device, run,
             KeepFirstOccurrences{values.data(), order.data(), rank.data(), count, out.data()});
    state = after;
    return out;
  }
}

UntypedArray take(const UntypedArray& items, const Indices& indices, int axis, const Shape& shape) {
  const Device device = items.buffer.device();
  const UntypedArray source = contiguous(items);
  UntypedArray out = allocate(items.dtype, shape, device);
  with_item_type(items.dtype, [&]<class Item>(Item) {
    for_each(device, out.size(),
             Take<Item>{reinterpret_cast<const Item*>(source.data_to_read()), indices.data(),
                        items.shape[axis], indices.size(), row_major_strides(items.shape)[axis],
                        reinterpret_cast<Item*>(out.data())});
  });
  return out;
}

}  // namespace cusk::detail::draws
