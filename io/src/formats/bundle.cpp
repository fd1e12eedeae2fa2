#include <algorithm>

#include <fmt/core.h>

#include <cusk/io/bundle.hpp>
#include <cusk/io/error.hpp>

#include "files/messages.hpp"
#include "formats/source.hpp"
#include "transfer/conversion.hpp"

namespace cusk::io {

using detail::NamedStorable;

Bundle::Bundle(std::initializer_list<NamedStorable> items) {
  for (const NamedStorable& item : items) add(item.name, item.item);
}

void Bundle::add(std::string name, detail::Storable item) {
  name = detail::normal_name(name);
  if (name.empty()) throw ValueError("an item of a bundle needs a name");
  if (contains(name)) {
    throw ValueError(fmt::format("the bundle already holds {}", detail::quote(name)));
  }
  items_.push_back({std::move(name), std::move(item)});
}

std::vector<std::string> Bundle::names() const {
  std::vector<std::string> names(items_.size());
  std::ranges::transform(items_, names.begin(), &NamedStorable::name);
  return names;
}

bool Bundle::contains(std::string_view name) const {
  return std::ranges::find(items_, detail::normal_name(name), &NamedStorable::name) != items_.end();
}

const detail::Storable& Bundle::at(std::string_view name) const {
  const auto found = std::ranges::find(items_, detail::normal_name(name), &NamedStorable::name);
  if (found == items_.end()) detail::throw_not_found("the bundle", name, names());
  return found->item;
}

detail::UntypedArray Bundle::array_as(std::string_view name, detail::DType dtype) const {
  const auto* array = at(name).array();
  if (array == nullptr) {
    throw ValueError(fmt::format("{} is a sparse matrix; use csr()", detail::quote(name)));
  }
  return detail::converted_exactly(*array, dtype, detail::quote(name));
}

detail::csr::Matrix Bundle::matrix_as(std::string_view name, detail::DType dtype,
                                      detail::DType index_type) const {
  const auto* found = at(name).matrix();
  if (found == nullptr) {
    throw ValueError(fmt::format("{} is a dense array; use array()", detail::quote(name)));
  }
  detail::csr::Matrix matrix = *found;
  matrix.data = detail::converted_exactly(matrix.data, dtype, detail::quote(name));
  return matrix.index_type() == index_type ? matrix
                                           : detail::csr::astype(matrix, dtype, index_type);
}

}  // namespace cusk::io
