#include "multigrid/storage/passes.hpp"

#include <utility>

#include "base/scalars.hpp"
#include "multigrid/storage/narrow_kernel.hpp"
#include "multigrid/storage/pass_rows.hpp"
#include "multigrid/storage/whole_slices.hpp"

namespace cusk::detail::amg {
namespace {

template <class V>
Outcome<V> outcome_of(const Pass& pass) {
  const auto address = [](const UntypedArray* array) {
    return array != nullptr ? csr::values_out<V>(*array) : nullptr;
  };
  return {pass.action,     address(pass.x),  address(pass.m), address(pass.base),
          address(pass.b), Reals(*pass.out), pass.weight,     pass.factor};
}

template <class V, class Entry = V>
PlainView<V, Entry> view_of(const PlainRows& a) {
  return {CsrGraph(a.pattern), csr::values_in<Entry>(a.values)};
}

template <class V>
DenseView<V> view_of(const Array<double>& a) {
  return {pointer(a), static_cast<int>(a.shape(0))};
}

int64_t entries_of(const Pass& pass) {
  return pass.dense != nullptr ? pass.dense->size() : pass.matrix->entries;
}

// Columns so far apart that most deltas take four bytes need more loads in flight than the narrow
// kernel has registers for.
bool is_scattered(const SlicedRows& a) {
  return std::cmp_greater(a.pattern.deltas.size(), 5 * a.values.size() / 2);
}

template <class V>
void run_sliced(const Pass& pass, const SlicedRows& a, bool backwards) {
  const Outcome<V> outcome = outcome_of<V>(pass);
  const int64_t rows = pass.out->size();
  const RowTeams teams{a.values.buffer.device(), rows};
  const Tiling tiling = a.pattern.tiling.heading(backwards);
  if constexpr (std::is_same_v<V, float>) {
    if (a.values.dtype.bytes == 2) {
      const Halves view{a.pattern.view(), csr::values_in<std::uint16_t>(a.values),
                        static_cast<uint32_t>(rows - 1)};
      if (teams.device.is_cpu()) return run_by_whole_slices(view, outcome);
      if (is_scattered(a)) {
        return for_each_row(teams, ByTeams<V, HalvesView<8>, true>{{view}, outcome},
                            {256, 1, backwards});
      }
      // Short blocks, so that what they prefetch stays in the cache.
      const Tiling blocks{tiling.threads, std::min(tiling.items_per_thread, 2), backwards};
      const ByTeams<V, HalvesView<4>, true> work{{view}, outcome};
#ifdef __CUDACC__
      if (pass.dots != nullptr)
        return launch_narrow(teams, WithDots{work, pointer(*pass.dots)}, blocks);
#endif
      return for_each_narrow_row(teams, work, blocks);
    }
  }
  const auto run = [&]<class View>(const View& view) {
    for_each_row(teams, ByTeams<V, View, true>{view, outcome}, tiling);
  };
  if (a.block == 1) return run(SlicedView<V>{a.pattern.view(), csr::values_in<V>(a.values)});
  run(BlockSlicedView<V>{a.pattern.view(), csr::values_in<V>(a.values),
                         static_cast<uint32_t>(a.block)});
}

RowTeams teams_of(const Pass& pass, int per_lane) {
  return RowTeams::of(pass.out->buffer.device(), pass.out->size(), entries_of(pass), per_lane,
                      int64_t{1} << 17);
}

template <class V, bool IsSystem>
void run_plain(const Pass& pass, const Tiling& tiling) {
  using Entry = std::conditional_t<IsSystem, V, Real<V>>;
  const auto& a = std::get<PlainRows>(pass.matrix->storage);
  const PlainView<V, Entry> view = view_of<V, Entry>(a);
  if (a.is_uneven) {
    return reduce_ranges(a.pattern.device(), pass.out->size(),
                         ByLength<V, Entry, IsSystem>{view, outcome_of<V>(pass)});
  }
  for_each_row(teams_of(pass, 14),
               ByTeams<V, PlainView<V, Entry>, IsSystem>{view, outcome_of<V>(pass)}, tiling);
}

template <class V, bool IsSystem>
void run_blocks(const Pass& pass, const BlockRows& a, const Tiling& tiling) {
  const auto run = [&]<int Width>(std::integral_constant<int, Width>) {
    const BlockView<V, Width> view{BlockGraph(a.pattern), csr::values_in<V>(a.values)};
    for_each_row(teams_of(pass, 4 * a.pattern.width),
                 ByTeams<V, BlockView<V, Width>, IsSystem>{view, outcome_of<V>(pass)}, tiling);
  };
  if constexpr (std::is_same_v<V, float>) {
    if (a.pattern.width == 3) return run(std::integral_constant<int, 3>{});
    if (a.pattern.width == 6) return run(std::integral_constant<int, 6>{});
  }
  run(std::integral_constant<int, 0>{});
}

// A complex level's inverse is that of its real form, which takes the parts side by side.
template <class V>
void run_dense(const Pass& pass) {
  const int64_t rows = pass.dense->shape(0);
  for_each_row(RowTeams::of(pass.dense->device(), rows, rows * rows, 8, int64_t{1} << 17),
               ByTeams<V, DenseView<V>, false>{view_of<V>(*pass.dense), outcome_of<V>(pass)});
}

template <class V>
void run_complex(std::span<const Pass> passes) {
  const Tiling tiling{512, 2};
  for (const Pass& pass : passes) {
    if (pass.dense != nullptr) {
      run_dense<Real<V>>(pass);
    } else if (is_on_system(pass.action)) {
      run_plain<V, true>(pass, tiling);
    } else {
      run_plain<V, false>(pass, tiling);
    }
  }
}

template <class V>
void run_alone(const Pass& pass, bool backwards) {
  if (pass.dense != nullptr) return run_dense<V>(pass);
  const Tiling tiling{512, 2, backwards};
  const bool is_system = is_on_system(pass.action);
  const auto& storage = pass.matrix->storage;
  if (std::holds_alternative<PlainRows>(storage)) {
    return is_system ? run_plain<V, true>(pass, tiling) : run_plain<V, false>(pass, tiling);
  }
  if (const auto* blocks = std::get_if<BlockRows>(&storage)) {
    return is_system ? run_blocks<V, true>(pass, *blocks, tiling)
                     : run_blocks<V, false>(pass, *blocks, tiling);
  }
  if (const auto* sliced = std::get_if<SlicedRows>(&storage)) {
    return run_sliced<V>(pass, *sliced, backwards);
  }
  if constexpr (std::is_same_v<V, float>) {
    const auto& narrow = std::get<NarrowRows>(storage);
    const auto run = [&]<bool HoldsWeights>(std::bool_constant<HoldsWeights>) {
      const NarrowView<HoldsWeights> view{csr::values_in<Position>(narrow.indptr),
                                          pointer(narrow.words), narrow.band};
      for_each_narrow_row(
          teams_of(pass, 10),
          ByTeams<V, NarrowView<HoldsWeights>, !HoldsWeights>{view, outcome_of<V>(pass)}, tiling);
    };
    if (narrow.holds_weights) return run(std::true_type{});
    run(std::false_type{});
  }
}

#ifdef __CUDACC__

constexpr int shared_threads = 1024;

// One block runs these, with a barrier where there would be a launch.
template <class V>
struct SmallPasses {
  static constexpr int most = 24;
  struct One {
    Outcome<V> outcome;
    PlainView<V> sparse;
    DenseView<V> dense;
    int rows, shift;
  } passes[most];
  int count = 0;
};

template <class V>
__global__ void __launch_bounds__(shared_threads, 1)
    small_passes_kernel(const __grid_constant__ SmallPasses<V> all) {
  await_previous_kernel();
  for (int p = 0; p < all.count; ++p) {
    const auto& pass = all.passes[p];
    const auto items = static_cast<int>(RowTeams::items_for(pass.rows, pass.shift));
    const auto run = [&](auto work) {
      InTeams<decltype(work)> rows{work, pass.rows, pass.shift};
      rows.begin();
      for (int item = static_cast<int>(threadIdx.x); item < items; item += shared_threads)
        rows(item);
    };
    if (pass.outcome.action == Action::solve) {
      run(ByTeams<V, DenseView<V>, false>{pass.dense, pass.outcome});
    } else if (is_on_system(pass.outcome.action)) {
      run(ByTeams<V, PlainView<V>, true>{pass.sparse, pass.outcome});
    } else {
      run(ByTeams<V, PlainView<V>, false>{pass.sparse, pass.outcome});
    }
    __syncthreads();
  }
}

// Returns how many of the first passes it ran.
template <class V>
std::size_t run_together(std::span<const Pass> passes) {
  // What one multiprocessor gets through in the time of a launch.
  constexpr int64_t most_entries = 5000;
  const Device device = passes.front().out->buffer.device();
  SmallPasses<V> small;
  for (const Pass& pass : passes) {
    const auto* plain =
        pass.dense != nullptr ? nullptr : std::get_if<PlainRows>(&pass.matrix->storage);
    const bool is_small =
        entries_of(pass) <= most_entries && (plain != nullptr || pass.dense != nullptr);
    if (device.is_cpu() || !is_small || small.count == small.most) break;
    const int64_t rows = pass.out->size();
    small.passes[small.count++] = {
        outcome_of<V>(pass), plain != nullptr ? view_of<V>(*plain) : PlainView<V>{},
        plain != nullptr ? DenseView<V>{} : view_of<V>(*pass.dense), static_cast<int>(rows),
        RowTeams::of(device, rows, entries_of(pass), 16, shared_threads).shift};
  }
  if (small.count < 2) return 0;
  launch(device, small_passes_kernel<V>, Grid{.threads = shared_threads}, small);
  return small.count;
}

#endif

template <class V>
void run_in_order(std::span<const Pass> passes) {
  for (std::size_t next = 0; next < passes.size();) {
#ifdef __CUDACC__
    if (const std::size_t done = run_together<V>(passes.subspan(next))) {
      next += done;
      continue;
    }
#endif
    // Each starts where the one before finished, which is still in the cache.
    run_alone<V>(passes[next], next % 2 == 0);
    ++next;
  }
}

template <class V>
struct Enter {
  Reals r;
  const double* factor;
  CycleEntrance<V> enter;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { enter(i, *factor * r.get<Wide<V>>(i)); }
};

}  // namespace

int64_t count_of_dots(const PackedRows& a) {
  const auto* sliced = std::get_if<SlicedRows>(&a.storage);
  const bool is_narrow = sliced != nullptr && sliced->values.buffer.device().is_cuda() &&
                         sliced->values.dtype.bytes == 2 && !is_scattered(*sliced);
  return is_narrow ? divide_up(a.rows, slice_rows) : 0;
}

void run_passes(std::span<const Pass> passes) {
  with_kernel_type(passes.front().x->dtype, [&]<class V>(V /*type*/) {
    if constexpr (is_complex<V>) {
      run_complex<V>(passes);
    } else {
      run_in_order<V>(passes);
    }
  });
}

void enter_cycle(const UntypedArray& r, const double* factor, const UntypedArray& b,
                 const UntypedArray& m, const double* weight, const UntypedArray& x) {
  with_kernel_type(m.dtype, [&]<class V>(V /*type*/) {
    for_each(
        r.buffer.device(), r.size(),
        Enter<V>{Reals(r),
                 factor,
                 {weight, csr::values_in<V>(m), csr::values_out<V>(b), csr::values_out<V>(x)}});
  });
}

}  // namespace cusk::detail::amg
