#include "hdf5/attributes.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include <cusk/io/error.hpp>

#include "files/messages.hpp"
#include "hdf5/types.hpp"
#include "transfer/tiles.hpp"

namespace cusk::detail::hdf5 {
namespace {

using std::int64_t;

constexpr int64_t most_bytes = int64_t{1} << 30;

// The library reads attributes and text in one piece.
int64_t count_within_limit(hid_t space, std::size_t element_bytes, const Check& check) {
  const int64_t count = check(H5Sget_simple_extent_npoints(space));
  if (count > most_bytes / static_cast<int64_t>(std::max(element_bytes, sizeof(std::string)))) {
    throw io::FormatError(fmt::format("{} has {} elements, which take more than the limit of 1 GiB",
                                      check.subject, count));
  }
  return count;
}

void require_no_zero_byte(const std::string& text) {
  if (text.find('\0') == std::string::npos) return;
  throw ValueError(fmt::format("HDF5 cannot store the zero byte in {}", excerpt(text)));
}

}  // namespace

std::vector<std::string> read_strings(hid_t object, hid_t type, hid_t space, const Check& check,
                                      const ElementReader& read) {
  if (H5Tget_class(type) != H5T_STRING) {
    throw io::FormatError(
        fmt::format("{} is not text: it is {}", check.subject, classify(type, check).description));
  }
  const std::size_t width = H5Tget_size(type);
  std::vector<std::string> strings(count_within_limit(space, width, check));
  if (strings.empty()) return strings;
  const Id in_memory = check.own(H5Tcopy(type));
  if (check(H5Tis_variable_str(type)) > 0) {
    if (H5Tget_size(check.own(H5Tget_super(type))) != 1) {
      throw io::FormatError(check.subject + " is damaged: its characters are not bytes");
    }
    require_strings_in_heap(object, strings.size(), read, check);
    std::vector<char*> pointers(strings.size());
    check(read(in_memory, pointers.data()));
    for (std::size_t i = 0; i < strings.size(); ++i) {
      if (pointers[i] != nullptr) strings[i] = pointers[i];
      H5free_memory(pointers[i]);
    }
    return strings;
  }
  std::string all(strings.size() * width, '\0');
  check(read(in_memory, all.data()));
  const bool pads_with_spaces = H5Tget_strpad(type) == H5T_STR_SPACEPAD;
  for (std::size_t i = 0; i < strings.size(); ++i) {
    strings[i].assign(&all[i * width], strnlen(&all[i * width], width));
    if (pads_with_spaces) strings[i].erase(strings[i].find_last_not_of(' ') + 1);
  }
  return strings;
}

int64_t bytes_for(const std::vector<std::string>& texts) {
  constexpr int64_t overhead = 64;
  int64_t bytes = 0;
  for (const std::string& text : texts) bytes += std::ssize(text) + overhead;
  return bytes;
}

std::string Attributes::subject(const std::string& name) const {
  return fmt::format("the attribute {} of {}", quote(name), subject_);
}

bool Attributes::has(const std::string& name) const {
  const Lock lock;
  return !name.empty() && Check{subject_}(H5Aexists(object_, name.c_str())) > 0;
}

std::vector<std::string> Attributes::names() const {
  const Lock lock;
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5A_info_t*, void* all) -> herr_t {
    static_cast<std::vector<std::string>*>(all)->emplace_back(name);
    return 0;
  };
  // A damaged attribute would crash the listing, but a search decodes them one by one.
  has("\x7f no such attribute");
  Check{subject_}(H5Aiterate2(object_, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names));
  return names;
}

Id Attributes::open(const std::string& name) const {
  if (!has(name)) {
    throw io::NotFoundError(
        fmt::format("{} has no attribute {}; it has {}", subject_, quote(name), listing(names())));
  }
  return Check{subject(name)}.own(H5Aopen(object_, name.c_str(), H5P_DEFAULT));
}

std::optional<DType> Attributes::number_type(const std::string& name) const {
  const Lock lock;
  if (!has(name)) return std::nullopt;
  const Check check{subject(name)};
  return classify(check.own(H5Aget_type(open(name))), check).dtype;
}

bool Attributes::is_text(const std::string& name) const {
  const Lock lock;
  return H5Tget_class(Check{subject(name)}.own(H5Aget_type(open(name)))) == H5T_STRING;
}

std::optional<Shape> Attributes::shape(const std::string& name) const {
  const Lock lock;
  const Check check{subject(name)};
  const Id space = check.own(H5Aget_space(open(name)));
  const int rank = check(H5Sget_simple_extent_ndims(space));
  if (rank > max_ndim || H5Sget_simple_extent_type(space) == H5S_NULL) return std::nullopt;
  std::array<hsize_t, max_ndim> extents{};
  check(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  return shape_of(extents.data(), rank, check.subject);
}

UntypedArray Attributes::numbers(const std::string& name, DType dtype) const {
  const Lock lock;
  const Check check{subject(name)};
  const Id attribute = open(name);
  const ElementType type = classify(check.own(H5Aget_type(attribute)), check);
  if (!type.dtype) {
    throw io::FormatError(
        fmt::format("{} is not a number: it is {}", check.subject, type.description));
  }
  const int64_t count =
      count_within_limit(check.own(H5Aget_space(attribute)), type.dtype->bytes, check);
  const Scratch stored(count * type.dtype->bytes);
  if (count > 0) check(H5Aread(attribute, type.in_memory, stored.data()));
  UntypedArray result = allocate(dtype, count, Device::cpu());
  Conversion{{*type.dtype}, {dtype}, check.subject}(stored.data(), result.data(), count);
  return result;
}

std::vector<std::string> Attributes::strings(const std::string& name) const {
  const Lock lock;
  const Check check{subject(name)};
  const Id attribute = open(name);
  const Id type = check.own(H5Aget_type(attribute));
  return read_strings(
      attribute, type, check.own(H5Aget_space(attribute)), check,
      [&](hid_t in_memory, void* buffer) { return H5Aread(attribute, in_memory, buffer); });
}

std::string Attributes::word(const std::string& name) const {
  if (!has(name)) return "";
  const std::vector<std::string> found = strings(name);
  return found.empty() ? "" : found[0];
}

int64_t Attributes::integer(const std::string& name) const {
  if (!has(name)) return 0;
  const UntypedArray found = numbers(name, dtype_of<int64_t>());
  return found.size() == 0 ? 0 : *reinterpret_cast<const int64_t*>(found.data_to_read());
}

void Attributes::set(const std::string& name, const UntypedArray& numbers) const {
  const Lock lock;
  store(name, type_for(numbers.dtype), numbers.shape, numbers.data_to_read());
}

void Attributes::set(const std::string& name, const std::vector<std::string>& texts,
                     bool is_scalar) const {
  std::vector<const char*> pointers;
  for (const std::string& text : texts) {
    require_no_zero_byte(text);
    pointers.push_back(text.c_str());
  }
  const Lock lock;
  store(name, text_type(), is_scalar ? Shape() : Shape(texts.size()), pointers.data());
}

void Attributes::store(const std::string& name, hid_t type, const Shape& shape,
                       const void* values) const {
  constexpr std::size_t longest_name = 4096;
  require_no_zero_byte(name);
  if (name.empty() || name.size() > longest_name) {
    throw ValueError(
        fmt::format("an attribute's name has 1 to {} bytes, not {}", longest_name, name.size()));
  }
  const Check check{subject(name), true};
  const Id space = check.own(H5Screate_simple(shape.size(), extents_of(shape).data(), nullptr));
  const auto fill = [&](const Id& attribute) {
    if (std::ranges::count(shape, 0) == 0) check(H5Awrite(attribute, type, values));
  };
  const auto create = [&](const std::string& as) {
    const Id properties(H5Pcreate(H5P_ATTRIBUTE_CREATE));
    H5Pset_char_encoding(properties, H5T_CSET_UTF8);
    return check.own(H5Acreate2(object_, as.c_str(), type, space, properties, H5P_DEFAULT));
  };
  if (!has(name)) return fill(create(name));
  if (const Id old = open(name); H5Tequal(Id(H5Aget_type(old)), type) > 0 &&
                                 H5Sextent_equal(Id(H5Aget_space(old)), space) > 0) {
    return fill(old);
  }
  // The old value goes only if the new one fits. Renaming would damage an index of creation order.
  const std::string trial = name + ".cusk-new";
  create(trial);
  check(H5Adelete(object_, trial.c_str()));
  check(H5Adelete(object_, name.c_str()));
  fill(create(name));
}

}  // namespace cusk::detail::hdf5
