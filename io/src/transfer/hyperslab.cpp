#include "transfer/hyperslab.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include <cusk/core/error.hpp>

namespace cusk::detail {
namespace {

using std::int64_t;

int64_t product(const Shape& shape) { return checked_size(shape, dtype_of<bool>()); }

int64_t ceiling(int64_t dividend, int64_t divisor) {
  return dividend <= 0 ? 0 : (dividend - 1) / divisor + 1;
}

template <std::size_t Bytes>
void copy_spaced(std::byte* target, int64_t to, const std::byte* source, int64_t from,
                 int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(target + i * to * Bytes, source + i * from * Bytes, Bytes);
  }
}

struct BoxCopy {
  const int64_t* count;
  const int64_t* to;
  const int64_t* from;
  int rank;
  int bytes;

  void operator()(int axis, std::byte* target, const std::byte* source) const {
    if (axis + 1 < rank) {
      for (int64_t i = 0; i < count[axis]; ++i) {
        (*this)(axis + 1, target + i * to[axis] * bytes, source + i * from[axis] * bytes);
      }
    } else if (rank == 0 || (to[axis] == 1 && from[axis] == 1)) {
      std::memcpy(target, source, (rank == 0 ? 1 : count[axis]) * bytes);
    } else {
      const auto copy = bytes == 1   ? copy_spaced<1>
                        : bytes == 2 ? copy_spaced<2>
                        : bytes == 4 ? copy_spaced<4>
                        : bytes == 8 ? copy_spaced<8>
                                     : copy_spaced<16>;
      copy(target, to[axis], source, from[axis], count[axis]);
    }
  }
};

}  // namespace

Shape reversed(const Shape& shape) {
  Shape result;
  for (int axis = shape.size() - 1; axis >= 0; --axis) result.push_back(shape[axis]);
  return result;
}

Shape filled(int rank, int64_t value) { return std::vector<int64_t>(rank, value); }

Hyperslab Hyperslab::whole(const Shape& shape) {
  return {filled(shape.size(), 0), filled(shape.size(), 1), shape};
}

int64_t Hyperslab::size() const { return product(count); }

Selected::Selected(const io::Selection& selection, const Shape& stored, bool transposed)
    : transposed_(transposed) {
  const Shape extents = transposed ? reversed(stored) : stored;
  const auto& subscripts = selection.untyped();
  const auto is_ellipsis = [](const Subscript& s) { return std::holds_alternative<Ellipsis>(s); };
  const auto ellipses = std::ranges::count_if(subscripts, is_ellipsis);
  const auto named = std::ssize(subscripts) - ellipses;
  if (ellipses > 1) throw IndexError("a selection can have only one ellipsis");
  if (named > extents.size()) {
    throw IndexError(
        fmt::format("{} indices are too many for shape {}", named, to_string(extents)));
  }
  for (const Subscript& subscript : subscripts) {
    if (!is_ellipsis(subscript)) {
      take(subscript, extents);
      continue;
    }
    for (auto left = extents.size() - named; left > 0; --left) take(Slice{}, extents);
  }
  while (slab_.rank() < extents.size()) take(Slice{}, extents);
  if (transposed) slab_ = {reversed(slab_.start), reversed(slab_.step), reversed(slab_.count)};
}

void Selected::take(const Subscript& subscript, const Shape& extents) {
  if (std::holds_alternative<None>(subscript)) throw IndexError("a selection cannot add an axis");
  const int axis = slab_.rank();
  const int64_t extent = extents[axis];
  const auto* index = std::get_if<int64_t>(&subscript);
  if (index != nullptr && (*index < -extent || *index >= extent)) {
    throw IndexError(fmt::format("index {} is out of range for axis {} of shape {}", *index, axis,
                                 to_string(extents)));
  }
  // A view of an array with no memory resolves the slice as everywhere else.
  const UntypedArray view = detail::subscript({{}, 0, {}, extent, 1}, {subscript});
  const int64_t count = index != nullptr ? 1 : view.shape[0];
  const int64_t step = index != nullptr ? 1 : view.strides[0];
  axes_.push_back(index != nullptr ? Axis::dropped : step < 0 ? Axis::backward : Axis::forward);
  slab_.start.push_back(step < 0 ? view.offset + (count - 1) * step : view.offset);
  slab_.step.push_back(std::abs(step));
  slab_.count.push_back(count);
}

Shape Selected::shape() const {
  const Shape counts = transposed_ ? reversed(slab_.count) : slab_.count;
  Shape shape;
  for (int axis = 0; axis < counts.size(); ++axis) {
    if (axes_[axis] != Axis::dropped) shape.push_back(counts[axis]);
  }
  return shape;
}

UntypedArray Selected::in_stored_order(const UntypedArray& array) const {
  UntypedArray view{array.buffer, array.offset, array.dtype, {}, {}};
  int given = 0;
  for (const Axis axis : axes_) {
    const int64_t count = axis == Axis::dropped ? 1 : array.shape[given];
    const int64_t stride = axis == Axis::dropped ? 0 : array.strides[given++];
    if (axis == Axis::backward) view.offset += (count - 1) * stride;
    view.shape.push_back(count);
    view.strides.push_back(axis == Axis::backward ? -stride : stride);
  }
  return transposed_ ? transpose(view) : view;
}

Partition::Partition(const Hyperslab& whole, const Shape& cell) : whole_(whole), cell_(cell) {
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const int64_t count = whole.count[axis];
    const int64_t last = whole.start[axis] + (count - 1) * whole.step[axis];
    // A step that is no shorter than a cell leaves each element in a cell of its own.
    const bool skips = count == 0 || whole.step[axis] >= cell[axis];
    pieces_.push_back(skips ? count : last / cell[axis] - whole.start[axis] / cell[axis] + 1);
    size_ *= pieces_[axis];
  }
}

Partition::Piece Partition::operator[](int64_t number) const {
  Piece piece{whole_, whole_.start, whole_.start};
  for (int axis = whole_.rank() - 1; axis >= 0; --axis) {
    const int64_t index = number % pieces_[axis];
    number /= pieces_[axis];
    const int64_t start = whole_.start[axis];
    const int64_t step = whole_.step[axis];
    const int64_t cell = cell_[axis];
    const int64_t corner =
        (step >= cell ? (start + index * step) / cell : start / cell + index) * cell;
    const int64_t first = ceiling(corner - start, step);
    const int64_t from = start + first * step;
    piece.slab.start[axis] = from;
    piece.slab.count[axis] =
        std::min(whole_.count[axis] - first, ceiling(cell - (from - corner), step));
    piece.position[axis] = first;
    piece.corner[axis] = corner;
  }
  return piece;
}

Shape grown(Shape cell, const Shape& extent, int64_t elements) {
  for (int axis = cell.size() - 1; axis >= 0; --axis) {
    const int64_t needed = std::max<int64_t>(ceiling(extent[axis], cell[axis]), 1);
    const int64_t factor = std::clamp<int64_t>(elements / product(cell), 1, needed);
    cell[axis] *= factor;
    if (factor < needed) break;
  }
  return cell;
}

UntypedArray box_of(const UntypedArray& array, const Shape& position, const Shape& count) {
  UntypedArray box{array.buffer, array.offset, array.dtype, count, array.strides};
  for (int axis = 0; axis < count.size(); ++axis) box.offset += position[axis] * box.strides[axis];
  return box;
}

Placement Placement::of(const Hyperslab& slab, const Shape& shape, const Shape& corner) {
  Placement placement{0, row_major_strides(shape)};
  for (int axis = 0; axis < shape.size(); ++axis) {
    placement.offset += (slab.start[axis] - corner[axis]) * placement.strides[axis];
    if (slab.count[axis] > 1) placement.strides[axis] *= slab.step[axis];
  }
  return placement;
}

Placement Placement::at(const Shape& position, const Shape& shape) {
  const Shape ones = filled(shape.size(), 1);
  return of({position, ones, ones}, shape, filled(shape.size(), 0));
}

int64_t Placement::span(const Shape& count) const {
  int64_t span = 1;
  for (int axis = 0; axis < count.size(); ++axis) span += (count[axis] - 1) * strides[axis];
  return span;
}

void copy_box(std::byte* target, const Placement& to, const std::byte* source,
              const Placement& from, const Shape& count, int element_bytes) {
  const BoxCopy copy{count.begin(), to.strides.begin(), from.strides.begin(), count.size(),
                     element_bytes};
  copy(0, target + to.offset * element_bytes, source + from.offset * element_bytes);
}

}  // namespace cusk::detail
