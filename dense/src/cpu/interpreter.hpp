#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "cpu/loops.hpp"
#include "expression/pass.hpp"

namespace cusk::detail::dense {

/// The elements that one instruction computes at a time. A typical expression's fit the L1 cache.
inline constexpr int tile_length = 256;

/// A pass with its loops looked up. Tiles lie along the last reduced axis of a reduction by rows,
/// and otherwise along the last kept one.
struct TiledPass {
  /// Throws DeviceError for a user's kernel.
  explicit TiledPass(Pass given);

  bool along_reduced() const { return pass.reduction && !pass.by_columns; }
  int64_t line_length() const { return along_reduced() ? pass.reduced[-1] : pass.kept[-1]; }
  int64_t tiles_per_line() const { return (line_length() + tile_length - 1) / tile_length; }

  /// A tile's first element as a row-major position among the kept or the reduced axes.
  struct Tile {
    int64_t first;
    int count;
  };
  Tile tile(int64_t number) const;

  Pass pass;
  std::vector<Loop> loops;       ///< For each instruction; null for a leaf.
  std::vector<Move> moves;       ///< For each operand.
  std::vector<int64_t> strides;  ///< Along a tile, for each operand.
};

/// Runs a pass's instructions on one tile after another, for one thread.
class Interpreter {
 public:
  explicit Interpreter(const TiledPass& tiled);

  /// Goes to a row-major position among the kept axes, and one among the reduced axes.
  void move_to(int64_t kept, int64_t reduced = 0);

  /// Computes `count` elements from there on. They stay valid until the next call.
  const void* compute(int count, void* output = nullptr);

  /// Computes them into the target.
  void compute_into_target(int count);

  /// Writes elements of the target's type.
  void write(const void* elements, int count) const;

 private:
  std::byte* register_of(std::size_t instruction) const;
  std::byte* address(std::size_t operand) const;
  const void* load(std::size_t instruction, int count) const;

  const TiledPass& tiled_;
  std::size_t register_bytes_ = 0;
  std::unique_ptr<std::byte[]> registers_;
  std::vector<const void*> values_;
  std::vector<int64_t> offsets_;
};

}  // namespace cusk::detail::dense
