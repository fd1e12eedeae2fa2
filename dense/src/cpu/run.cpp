#include "cpu/run.hpp"

#include <algorithm>
#include <array>

#include <cusk/internal/launch.hpp>
#include <cusk/internal/portable.hpp>

#include "cpu/interpreter.hpp"
#include "cpu/scalar_types.hpp"
#include "portable/reducers.hpp"

namespace cusk::detail::dense {
namespace {

using Shared = std::shared_ptr<const TiledPass>;

// Enough to pay for a thread's start and its interpreter.
constexpr int64_t elements_per_block = 16384;

int64_t tile_elements(const TiledPass& tiled) {
  return std::min<int64_t>(tile_length, tiled.line_length());
}

// Calls `work(interpreter, item)` for items that each cover about `elements` elements.
template <class Work>
void for_each_item(const Shared& tiled, int64_t items, int64_t elements, const Work& work) {
  const int64_t per_block = divide_up(elements_per_block, elements);
  launch_on_cpu(divide_up(items, per_block), [=](int64_t block) {
    Interpreter interpreter(*tiled);
    const int64_t end = std::min(items, (block + 1) * per_block);
    for (int64_t item = block * per_block; item < end; ++item) work(interpreter, item);
  });
}

void map(const Shared& tiled) {
  const int64_t lines = product_of(tiled->pass.kept) / tiled->line_length();
  for_each_item(tiled, lines * tiled->tiles_per_line(), tile_elements(*tiled),
                [tiled](Interpreter& interpreter, int64_t number) {
                  const TiledPass::Tile tile = tiled->tile(number);
                  interpreter.move_to(tile.first);
                  interpreter.compute_into_target(tile.count);
                });
}

// By rows, a group is one output and a step a tile of its terms. By columns, a group is a tile of
// outputs and a step one term of each.
template <class Reducer, class T>
class Folding {
 public:
  using State = typename Reducer::State;

  Folding(Shared tiled, double divisor) : tiled_(std::move(tiled)), divisor_(divisor) {}

  void run() const {
    const Pass& pass = tiled_->pass;
    const auto tiles = [&](int64_t count) {
      return count / tiled_->line_length() * tiled_->tiles_per_line();
    };
    const int64_t outputs = product_of(pass.kept);
    const int64_t terms = product_of(pass.reduced);
    const int64_t groups = pass.by_columns ? tiles(outputs) : outputs;
    const int64_t steps = pass.by_columns ? terms : tiles(terms);
    const int64_t elements = steps * tile_elements(*tiled_);
    const int64_t splits =
        std::clamp<int64_t>(elements / elements_per_block, 1, divide_up(enough_blocks, groups));
    if (splits == 1) {
      return for_each_item(tiled_, groups, elements, [=, *this](Interpreter& it, int64_t group) {
        std::array<State, tile_length> states;
        fold(it, outputs_of(group), 0, steps, states.data());
        finish(it, outputs_of(group), states.data());
      });
    }
    const Buffer buffer(sizeof(State) * outputs * splits, Device::cpu());
    auto* partials = pointer_to<State>(buffer);
    for_each_item(tiled_, groups * splits, elements, [=, *this](Interpreter& it, int64_t item) {
      const Tile own = outputs_of(item / splits);
      const int64_t split = item % splits;
      fold(it, own, steps * split / splits, steps * (split + 1) / splits,
           partials + split * outputs + own.first);
    });
    for_each_item(tiled_, groups, splits, [=, *this](Interpreter& it, int64_t group) {
      const Tile own = outputs_of(group);
      State* states = partials + own.first;
      for (int64_t other = outputs; other < splits * outputs; other += outputs) {
        for (int i = 0; i < own.count; ++i) {
          states[i] = Reducer::merge(states[i], states[other + i]);
        }
      }
      finish(it, own, states);
    });
  }

 private:
  using Tile = TiledPass::Tile;
  static constexpr int64_t enough_blocks = 256;

  Tile outputs_of(int64_t group) const {
    return tiled_->pass.by_columns ? tiled_->tile(group) : Tile{group, 1};
  }

  // Four chains, so that each merge need not wait for the one before.
  static State fold_tile(const T* values, Tile tile) {
    std::array<State, 4> chains;
    chains.fill(Reducer::identity());
    const auto take = [&](int chain, int i) {
      chains[chain] = Reducer::merge(chains[chain], Reducer::of(values[i], tile.first + i));
    };
    int i = 0;
    for (; i + 4 <= tile.count; i += 4) {
      for (int chain = 0; chain < 4; ++chain) take(chain, i + chain);
    }
    for (; i < tile.count; ++i) take(0, i);
    return Reducer::merge(Reducer::merge(chains[0], chains[1]),
                          Reducer::merge(chains[2], chains[3]));
  }

  void fold(Interpreter& interpreter, Tile own, int64_t step, int64_t end, State* states) const {
    std::fill_n(states, own.count, Reducer::identity());
    for (; step < end; ++step) {
      const Tile tile = tiled_->pass.by_columns ? Tile{step, own.count} : tiled_->tile(step);
      interpreter.move_to(own.first, tile.first);
      const auto* values = static_cast<const T*>(interpreter.compute(tile.count));
      if (!tiled_->pass.by_columns) {
        *states = Reducer::merge(*states, fold_tile(values, tile));
        continue;
      }
      for (int i = 0; i < own.count; ++i) {
        states[i] = Reducer::merge(states[i], Reducer::of(values[i], step));
      }
    }
  }

  void finish(Interpreter& interpreter, Tile own, const State* states) const {
    using Finished = decltype(Reducer::finish(*states, 0));
    constexpr DType finished_type = dtype_of<
        std::conditional_t<scalar::is_complex<Finished>, std::complex<double>, Finished>>();
    std::array<Finished, tile_length> finished;
    for (int i = 0; i < own.count; ++i) finished[i] = Reducer::finish(states[i], divisor_);
    // No result is wider than its accumulator.
    std::array<Finished, tile_length> converted;
    const void* input = finished.data();
    cast_loop(tiled_->pass.operands[0].dtype, finished_type)(converted.data(), &input, own.count,
                                                             nullptr);
    interpreter.move_to(own.first);
    interpreter.write(converted.data(), own.count);
  }

  Shared tiled_;
  double divisor_;
};

constexpr bool reduces(Reducer reducer, DType dtype) {
  switch (reducer) {
    case Reducer::Mean:
    case Reducer::Length: return is_inexact(dtype);
    case Reducer::RootMean: return dtype == float64;
    case Reducer::Least:
    case Reducer::Greatest: return dtype != complex128;
    case Reducer::FirstLeast:
    case Reducer::FirstGreatest: return dtype == complex128;
    default: return true;
  }
}

template <class Tag>
void reduce(const Shared& tiled, const Reduction& reduction) {
  using T = typename Tag::Scalar;
  switch (reduction.reducer) {
#define CUSK_CASE(name)                                            \
  case Reducer::name:                                              \
    if constexpr (reduces(Reducer::name, Tag::dtype)) {            \
      Folding<scalar::name<T>, T>(tiled, reduction.divisor).run(); \
    }                                                              \
    break;
    CUSK_REDUCERS(CUSK_CASE)
#undef CUSK_CASE
  }
}

}  // namespace

void run_on_cpu(Pass pass) {
  const std::optional<Reduction> reduction = pass.reduction;
  const DType dtype = pass.code.back().dtype;
  const Shared tiled = std::make_shared<const TiledPass>(std::move(pass));
  if (!reduction) return map(tiled);
  with_type_among<double, int64_t, uint64_t, std::complex<double>>(
      dtype, [&]<class T>(T /*type*/) { reduce<Tag<T>>(tiled, *reduction); });
}

}  // namespace cusk::detail::dense
