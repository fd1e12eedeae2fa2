// `a(keys...)`, where some keys are arrays.

#include <algorithm>

#include <fmt/core.h>

#include <cusk/core/error.hpp>

#include "indexing/places.hpp"

namespace cusk::detail::dense {
namespace {

bool is_mask(const Term& key) { return key.dtype() == boolean; }

int axes_taken(const Key& key) {
  if (const auto* term = std::get_if<Term>(&key)) return is_mask(*term) ? term->shape().size() : 1;
  const auto& basic = std::get<Subscript>(key);
  return std::holds_alternative<int64_t>(basic) || std::holds_alternative<Slice>(basic) ? 1 : 0;
}

// Beside an array, an integer counts as one too.
std::optional<Term> as_array_key(const Key& key) {
  if (const auto* term = std::get_if<Term>(&key)) return *term;
  if (const auto* index = std::get_if<int64_t>(&std::get<Subscript>(key))) return Term(*index);
  return std::nullopt;
}

int axes_under_ellipsis(const Shape& shape, const std::vector<Key>& keys) {
  int left = shape.size();
  int ellipses = 0;
  for (const Key& key : keys) {
    left -= axes_taken(key);
    const auto* basic = std::get_if<Subscript>(&key);
    if (basic != nullptr && std::holds_alternative<Ellipsis>(*basic)) ++ellipses;
  }
  if (ellipses > 1) throw IndexError("an index has at most one ellipsis");
  if (left < 0) throw IndexError(fmt::format("too many indices for shape {}", to_string(shape)));
  return left;
}

void require_fitting_mask(const UntypedArray& array, int first, const Term& mask) {
  if (mask.shape() != part(array.shape, first, first + mask.shape().size())) {
    throw IndexError(fmt::format("a mask of shape {} does not fit an array of shape {} at axis {}",
                                 to_string(mask.shape()), to_string(array.shape), first));
  }
  require_same_device("the array", array.buffer.device(), "the mask", mask.device());
}

Places places_of(const UntypedArray& array, int first, const std::vector<Deferred>& keys,
                 const Term& (Deferred::*get)() const = &Deferred::take) {
  Places places{array, first, first, 0, true};
  for (const Deferred& deferred : keys) {
    const Term key = (deferred.*get)();
    const Places own = is_mask(key)
                           ? places_under(array, places.last, key)
                           : places_at(array, places.last, places.last + 1, key, IndexMode::raise);
    places.offsets = keys.size() == 1 ? own.offsets : places.offsets + own.offsets;
    places.last = own.last;
    places.distinct = own.distinct && keys.size() == 1;
  }
  return places;
}

}  // namespace

Selected::Selected(const UntypedArray& array, const std::vector<Key>& keys)
    : view_(array), values_(array) {
  const int hidden = axes_under_ellipsis(array.shape, keys);
  Axes indexed;
  int axis = 0;
  int runs = 0;
  bool in_run = false;
  for (const Key& key : keys) {
    const std::optional<Term> term = as_array_key(key);
    if (term && !in_run && runs++ == 0) first_ = axis;
    in_run = term.has_value();
    if (term) {
      if (is_mask(*term)) require_fitting_mask(view_, axis, *term);
      keys_.emplace_back(*term);
      for (int i = 0; i < axes_taken(key); ++i) indexed.push_back(axis++);
    } else if (const auto* range = std::get_if<Slice>(&std::get<Subscript>(key))) {
      view_ = swapaxes(subscript(swapaxes(view_, 0, axis), {*range}), 0, axis);
      ++axis;
    } else if (std::holds_alternative<None>(std::get<Subscript>(key))) {
      view_ = expand_dims(view_, axis++);
    } else {
      axis += hidden;
    }
  }
  // As in NumPy, arrays that do not stand together put their axes first.
  if (runs > 1) {
    view_ = moveaxis(view_, indexed, other_axes({}, indexed.size()));
    first_ = 0;
  }
  values_ = Deferred(view_);
}

Shape Selected::shape() const { return places_of(view_, first_, keys_, &Deferred::peek).shape(); }

Term Selected::read() const { return places_of(values_.take().node().array, first_, keys_).read(); }

void Selected::write(const Term& values) const {
  values_.take();
  if (is_whole_mask_for(values)) return write_under_mask(fitted(values, view_.dtype));
  places_of(view_, first_, keys_).write(values);
}

void Selected::update(Op op, const Term& values) const {
  values_.take();
  if (is_whole_mask_for(values)) return write_under_mask(apply(op, view_, values));
  const Places places = places_of(view_, first_, keys_);
  places.write(apply(op, places.read(), values));
}

bool Selected::is_whole_mask_for(const Term& values) const {
  return values.shape().empty() && keys_.size() == 1 && is_mask(keys_[0].peek());
}

// Needs no count, so it does not wait.
void Selected::write_under_mask(const Term& values) const {
  const Term& mask = keys_[0].take();
  const int missing = view_.shape.size() - first_ - mask.shape().size();
  store(view_, where(missing == 0 ? mask : with_trailing_axes(materialize(mask), missing),
                     cast(values, view_.dtype), view_));
}

}  // namespace cusk::detail::dense
