#include <functional>
#include <numeric>

#include <reference/array.hpp>

namespace reference {
namespace {

// Builds a tensor whose element at an index is the source's at `source_index(index)`.
Tensor gather(const Tensor& source, const Integers& shape,
              const std::function<Integers(Integers)>& source_index) {
  const std::int64_t size =
      std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
  Tensor result{shape, {}};
  for (std::int64_t flat = 0; flat < size; ++flat) {
    Integers index(shape.size());
    std::int64_t rest = flat;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      index[axis] = rest % shape[axis];
    }
    index = source_index(index);
    std::int64_t position = 0;
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      position = position * source.shape[axis] + index[axis];
    }
    result.values.push_back(source.values.at(position));
  }
  return result;
}

}  // namespace

Tensor slice(const Tensor& tensor, int axis, Bound start, Bound stop, std::int64_t step) {
  const std::int64_t n = tensor.shape[axis];
  const auto from_end = [n](std::int64_t bound) { return bound < 0 ? bound + n : bound; };
  Integers kept;
  if (step > 0) {
    const std::int64_t end = stop ? from_end(*stop) : n;
    for (std::int64_t i = start ? std::max<std::int64_t>(from_end(*start), 0) : 0; i < end && i < n;
         i += step) {
      kept.push_back(i);
    }
  } else {
    const std::int64_t end = stop ? from_end(*stop) : -1;
    for (std::int64_t i = start ? std::min(from_end(*start), n - 1) : n - 1; i > end && i >= 0;
         i += step) {
      kept.push_back(i);
    }
  }
  Integers shape = tensor.shape;
  shape[axis] = static_cast<std::int64_t>(kept.size());
  return gather(tensor, shape, [&](Integers index) {
    index[axis] = kept[index[axis]];
    return index;
  });
}

Tensor transpose(const Tensor& tensor, const Integers& axes) {
  Integers shape;
  for (const std::int64_t axis : axes) shape.push_back(tensor.shape[axis]);
  return gather(tensor, shape, [&](const Integers& index) {
    Integers source(index.size());
    for (std::size_t i = 0; i < axes.size(); ++i) source[axes[i]] = index[i];
    return source;
  });
}

Tensor broadcast_to(const Tensor& tensor, const Integers& shape) {
  return gather(tensor, shape, [&](const Integers& index) {
    Integers source(index.end() - std::ssize(tensor.shape), index.end());
    for (std::size_t axis = 0; axis < source.size(); ++axis) source[axis] %= tensor.shape[axis];
    return source;
  });
}

}  // namespace reference
