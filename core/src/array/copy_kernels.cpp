#include "array/copy_kernels.hpp"

#include <array>
#include <cstdlib>

#include <cusk/internal/for_each.hpp>
#include <cusk/internal/items.hpp>
#include <cusk/internal/overlap.hpp>

namespace cusk::detail {
namespace {

struct Offsets {
  int64_t target;
  int64_t source;
};

struct Axis {
  int64_t extent = 1;
  Offsets stride{0, 0};
};

// Finds an item's offsets in both arrays, counting along the last axis first.
class Walk {
 public:
  void add(const Axis& axis) { axes_[ndim_++] = axis; }

  CUSK_HOST_DEVICE Offsets offsets(int64_t i) const {
    Offsets at{0, 0};
    CUSK_UNROLL
    for (int number = max_ndim - 1; number > 0; --number) {
      if (number >= ndim_) continue;
      const Axis& axis = axes_[number];
      const int64_t index = i % axis.extent;
      i /= axis.extent;
      at = {at.target + index * axis.stride.target, at.source + index * axis.stride.source};
    }
    return {at.target + i * axes_[0].stride.target, at.source + i * axes_[0].stride.source};
  }

 private:
  int ndim_ = 0;
  Axis axes_[max_ndim]{};
};

// The axes of a pass, the target's fastest last.
std::vector<Axis> plan_axes(const UntypedArray& target, const Strides& source_strides) {
  std::array strides{target.strides, source_strides};
  const Shape shape = plan_traversal(target.shape, target.strides, strides);
  std::vector<Axis> axes(shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) {
    axes[axis] = {shape[axis], {strides[0][axis], strides[1][axis]}};
  }
  return axes;
}

Walk walk_along(const std::vector<Axis>& axes) {
  Walk walk;
  for (const Axis& axis : axes) walk.add(axis);
  return walk;
}

template <class Item>
struct CopyElement {
  Item* target;
  const Item* source;
  Walk walk;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const Offsets at = walk.offsets(i);
    target[at.target] = source[at.source];
  }
};

template <class Item>
struct FillElement {
  Item* target;
  Item value;
  Walk walk;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { target[walk.offsets(i).target] = value; }
};

// Where the two arrays are fastest along different axes, square tiles keep both in whole lines.
template <class Item>
struct TiledCopy {
  static constexpr int side = sizeof(Item) > 8 ? 32 : 64;

  struct Tile {
    Item* target;
    const Item* source;
    int rows;
    int columns;
  };

  Item* target;
  const Item* source;
  Walk planes;
  Axis rows;     // The source's fastest axis.
  Axis columns;  // The target's.

  CUSK_HOST_DEVICE Tile tile(int64_t number) const {
    const int64_t down = divide_up(rows.extent, side);
    const int64_t across = divide_up(columns.extent, side);
    const int64_t column = number % across * side;
    const int64_t row = number / across % down * side;
    const Offsets plane = planes.offsets(number / across / down);
    return {target + plane.target + row * rows.stride.target + column * columns.stride.target,
            source + plane.source + row * rows.stride.source + column * columns.stride.source,
            static_cast<int>(lesser<int64_t>(side, rows.extent - row)),
            static_cast<int>(lesser<int64_t>(side, columns.extent - column))};
  }
};

#ifdef __CUDACC__

constexpr int tile_threads = 512;

template <class Item>
__global__ void __launch_bounds__(tile_threads) tiled_copy_kernel(TiledCopy<Item> copy) {
  constexpr int side = TiledCopy<Item>::side;
  constexpr int lines_at_once = tile_threads / side;
  __shared__ Item staged[side][side + 1];
  const auto tile = copy.tile(blockIdx.x);
  const int along = threadIdx.x % side;
  const int first_line = threadIdx.x / side;
  await_previous_kernel();
#pragma unroll
  for (int k = 0; k < side; k += lines_at_once) {
    const int column = first_line + k;
    if (along < tile.rows && column < tile.columns) {
      staged[column][along] =
          tile.source[along * copy.rows.stride.source + column * copy.columns.stride.source];
    }
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < side; k += lines_at_once) {
    const int row = first_line + k;
    if (row < tile.rows && along < tile.columns) {
      tile.target[row * copy.rows.stride.target + along * copy.columns.stride.target] =
          staged[along][row];
    }
  }
}

#endif

template <class Item>
void copy_tiles([[maybe_unused]] Device device, int64_t planes, const TiledCopy<Item>& copy) {
  constexpr int side = TiledCopy<Item>::side;
  const int64_t tiles =
      planes * divide_up(copy.rows.extent, side) * divide_up(copy.columns.extent, side);
#ifdef __CUDACC__
  if (device.is_cuda()) {
    return launch(device, tiled_copy_kernel<Item>, {.blocks = tiles, .threads = tile_threads},
                  copy);
  }
#endif
  launch_on_cpu(tiles, [copy](int64_t number) {
    const auto tile = copy.tile(number);
    for (int row = 0; row < tile.rows; ++row) {
      for (int column = 0; column < tile.columns; ++column) {
        tile.target[row * copy.rows.stride.target + column * copy.columns.stride.target] =
            tile.source[row * copy.rows.stride.source + column * copy.columns.stride.source];
      }
    }
  });
}

// The source's fastest axis, if tiles over it and the last would pay; otherwise the end.
auto find_tile_rows(const std::vector<Axis>& axes) {
  constexpr int64_t least_extent = 16;
  auto fastest = axes.end() - 1;
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    const int64_t stride = std::abs(axis->stride.source);
    if (stride != 0 && stride < std::abs(fastest->stride.source)) fastest = axis;
  }
  const bool pays = fastest != axes.end() - 1 && fastest->extent >= least_extent &&
                    axes.back().extent >= least_extent;
  return pays ? fastest : axes.end();
}

}  // namespace

void copy_strided(const UntypedArray& target, const UntypedArray& source) {
  const Device device = target.buffer.device();
  std::vector<Axis> axes = plan_axes(target, source.strides);
  with_item_type(target.dtype, [&]<class Item>(Item /*tag*/) {
    auto* to = reinterpret_cast<Item*>(target.data());
    const auto* from = reinterpret_cast<const Item*>(source.data_to_read());
    const auto found = find_tile_rows(axes);
    if (found == axes.end()) {
      return for_each(device, target.size(), CopyElement<Item>{to, from, walk_along(axes)});
    }
    const Axis rows = *found;
    const Axis columns = axes.back();
    axes.erase(found);
    axes.pop_back();
    copy_tiles(device, target.size() / rows.extent / columns.extent,
               TiledCopy<Item>{to, from, walk_along(axes), rows, columns});
  });
}

void fill_strided(const UntypedArray& target, const void* value) {
  const Walk walk = walk_along(plan_axes(target, target.strides));
  with_item_type(target.dtype, [&]<class Item>(Item item) {
    std::memcpy(&item, value, sizeof item);
    for_each(target.buffer.device(), target.size(),
             FillElement<Item>{reinterpret_cast<Item*>(target.data()), item, walk});
  });
}

}  // namespace cusk::detail
