#pragma once

// The geometry of transfers: evenly spaced parts of a stored array, and how they are cut up.

#include <cstddef>
#include <cstdint>
#include <vector>

#include <cusk/core/detail/untyped_array.hpp>
#include <cusk/io/file_options.hpp>

namespace cusk::detail {

/// Along each axis, `count` indices from `start` on, a positive `step` apart.
struct Hyperslab {
  Shape start, step, count;

  static Hyperslab whole(const Shape& shape);
  int rank() const { return count.size(); }
  std::int64_t size() const;
};

/// A user's selection of a stored array.
class Selected {
 public:
  /// With `transposed`, the user sees the stored axes in reverse, as MATLAB does.
  Selected(const io::Selection& selection, const Shape& stored, bool transposed);

  const Hyperslab& slab() const { return slab_; }

  /// The shape that the user sees.
  Shape shape() const;

  /// An array of that shape, as a view of shape slab().count with its elements in stored order.
  UntypedArray in_stored_order(const UntypedArray& array) const;

 private:
  enum class Axis : std::uint8_t { forward, backward, dropped };
  void take(const Subscript& subscript, const Shape& extents);

  Hyperslab slab_;
  std::vector<Axis> axes_;
  bool transposed_;
};

/// A hyperslab, cut by a regular grid that starts at the stored array's origin.
class Partition {
 public:
  struct Piece {
    Hyperslab slab;
    Shape position;  ///< Of its first element, counted in the whole hyperslab's elements.
    Shape corner;    ///< The stored index at which its cell starts.
  };

  Partition(const Hyperslab& whole, const Shape& cell);

  /// Pieces that are not empty, in row-major order.
  std::int64_t size() const { return size_; }
  Piece operator[](std::int64_t number) const;

 private:
  Hyperslab whole_;
  Shape cell_;
  Shape pieces_;  // Along each axis.
  std::int64_t size_ = 1;
};

Shape reversed(const Shape& shape);
Shape filled(int rank, std::int64_t value);

/// A multiple of `cell` with up to `elements` elements, grown from the last axis up to `extent`.
/// Grown from single elements, it is therefore contiguous.
Shape grown(Shape cell, const Shape& extent, std::int64_t elements);

/// The view of shape `count` that starts at `position`.
UntypedArray box_of(const UntypedArray& array, const Shape& position, const Shape& count);

/// Where elements lie in host memory, counted in elements.
struct Placement {
  std::int64_t offset = 0;
  Strides strides;

  /// Of `slab` in a row-major array of `shape` whose first element has the index `corner`.
  static Placement of(const Hyperslab& slab, const Shape& shape, const Shape& corner);

  /// Of a box at `position` in a row-major array of `shape`.
  static Placement at(const Shape& position, const Shape& shape);

  /// From the first element of a box of `count` to its last.
  std::int64_t span(const Shape& count) const;
};

void copy_box(std::byte* target, const Placement& to, const std::byte* source,
              const Placement& from, const Shape& count, int element_bytes);

}  // namespace cusk::detail
