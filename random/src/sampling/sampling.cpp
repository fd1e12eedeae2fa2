// choice, permutation and shuffle: their checks, and the choice of a method.

#include <fmt/core.h>

#include <cusk/core/creation.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/shapes.hpp>

#include "engine/philox.hpp"
#include "sampling/indices.hpp"

namespace cusk::detail::draws {
namespace {

// Up to this share of the items, a sample costs less than putting them all in order.
constexpr int64_t items_per_sparse_sample = 8;

void require_count(int64_t items) {
  if (items < 0) throw ValueError(fmt::format("n is {}, but must be zero or more", items));
}

void require_shape(const UntypedArray& out, const Shape& needed) {
  if (out.shape != needed) {
    throw ShapeError(fmt::format("out has shape {}, but the result has {}", to_string(out.shape),
                                 to_string(needed)));
  }
}

void require_enough(int64_t items, std::string_view kind, int64_t count, bool replace) {
  if (count > 0 && (replace ? items == 0 : items < count)) {
    throw ValueError(fmt::format("shape asks for {} samples{}, but there are {} {}", count,
                                 replace ? "" : " with replace = false", items, kind));
  }
}

Indices weighted_indices(State& state, int64_t items, int64_t count, Device device,
                         const random::ChoiceOptions& options) {
  if (options.p->shape() != Shape(items)) {
    throw ShapeError(fmt::format("p has shape {}, but there are {} items",
                                 to_string(options.p->shape()), items));
  }
  require_same_device("p", options.p->device(), "the sample", device);
  if (items == 0) return empty<int64_t>(0, device);
  const Array<const double> weights = ascontiguousarray(*options.p);
  const WeightSurvey found = survey(weights);
  if (found.first_invalid != INT64_MAX) {
    throw ValueError(fmt::format("p[{}] is {}, but a weight must be finite, and zero or more",
                                 found.first_invalid, weights(found.first_invalid).item()));
  }
  if (found.above_zero == 0) throw ValueError("the weights p sum to zero");
  if (options.replace) return weighted_with_replacement(state, weights, found.largest, count);
  require_enough(found.above_zero, "items whose weight p is above zero", count, false);
  return weighted_order(state, weights)(slice(count));
}

Indices chosen_indices(State& state, int64_t items, int64_t count, Device device,
                       const random::ChoiceOptions& options) {
  require_fresh_numbers();
  require_enough(items, "items", count, options.replace);
  if (options.p) return weighted_indices(state, items, count, device, options);
  if (count == 0 || options.replace) {
    Indices indices = empty<int64_t>(count, device);
    if (count > 0) draw(state, indices.untyped(), random::IntegersOptions{.high = items});
    return indices;
  }
  if (count <= items / items_per_sparse_sample) return first_distinct(state, items, count, device);
  return random_order(state, items, device)(slice(count));
}

}  // namespace

Shape shape_of_choice(const Shape& items, const Shape& size, int axis) {
  const int chosen = normalize_axis(axis, items.size());
  return joined(joined(part(items, 0, chosen), size), part(items, chosen + 1, items.size()));
}

void choose(State& state, int64_t items, const UntypedArray& out,
            const random::ChoiceOptions& options) {
  require_count(items);
  normalize_axis(options.axis, 1);
  State after = state;
  const Indices indices = chosen_indices(after, items, out.size(), out.buffer.device(), options);
  assign(out, reshape(indices.untyped(), out.shape));
  state = after;
}

void choose(State& state, const UntypedArray& items, const UntypedArray& out,
            const random::ChoiceOptions& options) {
  const int axis = normalize_axis(options.axis, items.shape.size());
  const Shape size = part(out.shape, axis, axis + 1 + out.shape.size() - items.shape.size());
  require_shape(out, shape_of_choice(items.shape, size, axis));
  require_same_device("out", out.buffer.device(), "a", items.buffer.device());
  State after = state;
  const Indices indices = chosen_indices(after, items.shape[axis], checked_size(size, out.dtype),
                                         out.buffer.device(), options);
  assign(out, take(items, indices, axis, out.shape));
  state = after;
}

void permute(State& state, int64_t items, const UntypedArray& out) {
  require_count(items);
  require_shape(out, items);
  State after = state;
  assign(out, random_order(after, items, out.buffer.device()).untyped());
  state = after;
}

void permute(State& state, const UntypedArray& items, const UntypedArray& out, int axis) {
  axis = normalize_axis(axis, items.shape.size());
  require_shape(out, items.shape);
  require_same_device("out", out.buffer.device(), "x", items.buffer.device());
  State after = state;
  const Indices order = random_order(after, items.shape[axis], out.buffer.device());
  assign(out, take(items, order, axis, out.shape));
  state = after;
}

}  // namespace cusk::detail::draws
