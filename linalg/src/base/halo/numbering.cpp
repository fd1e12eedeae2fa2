#include <string>
#include <vector>

#include <cusk/internal/halo/numbering.hpp>

#include "base/halo/positions.hpp"

namespace cusk::detail {
namespace {

struct Numbers {
  explicit Numbers(const Numbering& of)
      : first(of.first), own(of.own), count(of.ghosts.size()), ghosts(pointer(of.ghosts)) {}

  int64_t first, own, count;
  const int64_t* ghosts;

  CUSK_HOST_DEVICE int64_t local(int64_t index) const {
    if (index >= first && index < first + own) return index - first;
    const int64_t place = lower_bound(ghosts, 0, count, index);
    return place < count && ghosts[place] == index ? own + place : -1;
  }
  CUSK_HOST_DEVICE int64_t global(int64_t number) const {
    if (number < 0) return -1;
    return number < own ? first + number : ghosts[number - own];
  }
};

struct Translate {
  Numbers from, to;
  bool is_local, becomes_local;
  csr::Indices given, target;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    const int64_t index = is_local ? from.global(given[k]) : given[k];
    target.set(k, becomes_local ? to.local(index) : index);
  }
};

struct IsForeign {
  csr::Indices indices;
  int64_t first, own;
  CUSK_HOST_DEVICE bool operator()(int64_t k) const {
    return indices[k] >= 0 && (indices[k] < first || indices[k] >= first + own);
  }
};

struct StartsRun {
  const int64_t* sorted;
  CUSK_HOST_DEVICE bool operator()(int64_t k) const { return k == 0 || sorted[k] != sorted[k - 1]; }
};

// Null stands for global indices.
void renumber(const UntypedArray& given, const Numbering* from, const Numbering* to,
              const UntypedArray& target) {
  for_each(given.buffer.device(), given.size(),
           Translate{Numbers(from != nullptr ? *from : *to), Numbers(to != nullptr ? *to : *from),
                     from != nullptr, to != nullptr, csr::to_read(given), csr::to_write(target)});
}

}  // namespace

Numbering Numbering::covering(int64_t first, int64_t own,
                              std::initializer_list<UntypedArray> indices) {
  const Device device = indices.begin()->buffer.device();
  std::vector<UntypedArray> places;
  int64_t count = 0;
  for (const UntypedArray& some : indices) {
    places.push_back(
        positions_where(device, some.size(), IsForeign{csr::to_read(some), first, own}));
    count += places.back().size();
  }
  const UntypedArray foreign = allocate(csr::int64, count, device);
  count = 0;
  for (std::size_t i = 0; i < places.size(); count += places[i++].size()) {
    take(csr::part(foreign, count, places[i].size()), indices.begin()[i], places[i]);
  }
  const UntypedArray sorted = csr::sort_keys(foreign, INT64_MAX).keys;
  Numbering numbering{
      first, own,
      Array<int64_t>(taken(
          sorted, positions_where(device, count, StartsRun{csr::values_in<int64_t>(sorted)})))};
  if (numbering.size() > INT32_MAX) {
    throw OverflowError("a rank can reach " + std::to_string(INT32_MAX) +
                        " columns, but this one would reach " + std::to_string(numbering.size()));
  }
  return numbering;
}

UntypedArray Numbering::local(const UntypedArray& global_indices) const {
  UntypedArray target = allocate(csr::int32, global_indices.shape, ghosts.device());
  renumber(global_indices, nullptr, this, target);
  return target;
}

UntypedArray Numbering::global(const UntypedArray& local_indices) const {
  UntypedArray target = allocate(csr::int64, local_indices.shape, ghosts.device());
  renumber(local_indices, this, nullptr, target);
  return target;
}

void Numbering::translate(const UntypedArray& local_indices, const Numbering& other,
                          const UntypedArray& target) const {
  renumber(local_indices, this, &other, target);
}

}  // namespace cusk::detail
