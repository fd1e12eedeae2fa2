#include "hdf5/attribute_copy.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "hdf5/attributes.hpp"
#include "hdf5/hdf5_source.hpp"
#include "hdf5/packing.hpp"

namespace cusk::detail::hdf5 {
namespace {

bool describes_layout(const std::string& name, const io::Entry& entry) {
  constexpr std::array<std::string_view, 6> of_matrices{
      "shape",           "encoding-type", "encoding-version", "cusk-format-version",
      "h5sparse_format", "h5sparse_shape"};
  return name.starts_with("MATLAB_") || name.starts_with("_Netcdf4") || name == "_NCProperties" ||
         (entry.kind == io::EntryKind::sparse && std::ranges::count(of_matrices, name) > 0);
}

void read_those_of(const Hdf5Source& source, const io::Entry& entry, const std::string& to,
                   AttributeCopy& copy) {
  const Id object = source.container().open(entry.name);
  const Attributes attributes(object, source.subject(entry.name));
  for (const std::string& name : attributes.names()) {
    if (describes_layout(name, entry)) continue;
    const std::optional<Shape> shape = attributes.shape(name);
    const std::optional<DType> dtype = attributes.number_type(name);
    if (shape && dtype) {
      copy.attributes.push_back({to, name, reshape(attributes.numbers(name, *dtype), *shape)});
    } else if (shape && shape->size() <= 1 && attributes.is_text(name)) {
      copy.attributes.push_back({to, name, {}, attributes.strings(name), shape->empty()});
    } else {
      copy.skipped.push_back(entry.name + "@" + name);
    }
  }
  // A lone scale_factor is applied only in a netCDF file, which the copy is not. A _FillValue of
  // NaN changes no value, and makes it count there too.
  if (entry.kind == io::EntryKind::array && source.container().is_netcdf()) {
    if (Packing::needs_netcdf(attributes, dtype_named(entry.dtype))) {
      const double fill = NAN;
      copy.attributes.push_back(
          {to, "_FillValue", from_host(&fill, dtype_of<double>(), {}, Device::cpu())});
    }
  }
}

}  // namespace

AttributeCopy read_attributes(const Hdf5Source& source, const std::string& from,
                              const std::string& to) {
  const Lock lock;
  AttributeCopy copy;
  const io::Entry top = source.find(from);
  read_those_of(source, top, to, copy);
  if (top.kind != io::EntryKind::group) return copy;
  for (const io::Entry& entry : source.list(from)) {
    if (entry.kind == io::EntryKind::other) continue;
    read_those_of(source, entry, normal_name(joined(to, entry.name.substr(from.size()))), copy);
  }
  return copy;
}

void write_attributes(Container& container, const std::vector<CopiedAttribute>& attributes) {
  const Lock lock;
  for (const auto& [object, name, numbers, texts, is_scalar] : attributes) {
    if (!container.contains(object)) continue;
    const Id id = container.open(object);
    container.require_own(id, object);
    const Attributes target(id, container.writing(object).subject);
    container.reserve(2 * (numbers ? numbers->size() * numbers->dtype.bytes : bytes_for(texts)));
    numbers ? target.set(name, *numbers) : target.set(name, texts, is_scalar);
  }
}

}  // namespace cusk::detail::hdf5
