#include "hdf5/hdf5_source.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include <cusk/io/error.hpp>

#include "formats/formats.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/in_turn.hpp"
#include "hdf5/outside_storage.hpp"
#include "hdf5/sparse_group.hpp"

namespace cusk::detail {
namespace hdf5 {
namespace {

using io::Entry;
using io::EntryKind;

// MATLAB keeps the contents of cells and objects there.
bool is_hidden(const std::string& name) {
  return name.starts_with("#refs#") || name.starts_with("#subsystem#");
}

}  // namespace

Entry Hdf5Source::find(const std::string& name) const {
  const Lock lock;
  Id object = container_.open(name);
  const H5I_type_t type = H5Iget_type(object);
  if (type == H5I_DATASET) return Dataset(container_, name, std::move(object)).entry();
  if (type != H5I_GROUP) return {.name = name, .dtype = "a named type"};
  if (const auto matrix = SparseGroup::recognize(container_, name, object)) return matrix->entry();
  return {.name = name, .kind = EntryKind::group};
}

Entry Hdf5Source::listed(const std::string& name, bool has_listed_members) const {
  try {
    Entry entry = find(name);
    H5G_info_t group{};
    if (entry.kind == EntryKind::group && !has_listed_members &&
        H5Gget_info(container_.open(name), &group) >= 0 && group.nlinks > 0) {
      return {.name = name, .dtype = "a link"};
    }
    return entry;
  } catch (const io::FormatError& error) {
    return {.name = name, .dtype = std::string(unreadable), .storage = error.what()};
  }
}

std::vector<Entry> Hdf5Source::list(const std::string& group) const {
  const Lock lock;
  const Entry top = find(group);
  if (top.kind != EntryKind::group) return {top};
  std::vector<Entry> entries;
  std::set<std::string> matrices;
  const std::vector<Link> links = links_below(container_.open(group), container_.reading(group));
  std::set<std::string> parents;
  for (const Link& link : links) parents.insert(parent_of(link.path));
  for (const auto& [path, type] : links) {
    const std::string name = joined(group, path);
    const bool is_in_matrix = matrices.contains(parent_of(name)) &&
                              SparseGroup::is_part(name.substr(name.rfind('/') + 1));
    if (is_hidden(path) || is_in_matrix) continue;
    if (type == H5L_TYPE_HARD) {
      entries.push_back(listed(name, parents.contains(path)));
    } else {
      entries.push_back(
          {.name = name, .dtype = type == H5L_TYPE_SOFT ? "a link" : "a link to another file"});
    }
    if (entries.back().kind == EntryKind::sparse) matrices.insert(name);
  }
  return entries;
}

Dataset Hdf5Source::dataset(const std::string& name) const {
  Dataset found(container_, name, container_.open(name));
  found.require_readable();
  return found;
}

std::vector<std::string> Hdf5Source::strings(const std::string& name) const {
  const Lock lock;
  const Check check = container_.reading(name);
  const Id id = container_.open(name);
  if (H5Iget_type(id) != H5I_DATASET) {
    throw io::FormatError(check.subject + " is a group, not text");
  }
  const Id properties = check.own(H5Dget_create_plist(id));
  const double other_files = bytes_in_other_files(id, properties, container_, check);
  const Id type = check.own(H5Dget_type(id));
  const Id space = check.own(H5Dget_space(id));
  const auto count = static_cast<double>(check(H5Sget_simple_extent_npoints(space)));
  const auto width = static_cast<double>(H5Tget_size(type));
  // In the file, a string of variable length is a reference of at least this size.
  constexpr double reference_bytes = 12;
  const bool is_variable = H5Tis_variable_str(type) > 0;
  require_compact_storage(id, properties, count * (is_variable ? reference_bytes : width), check);
  constexpr double bytes_for_a_string = 64;
  limit().require(count * width - greatest_ratio * other_files, check.subject,
                  2 + bytes_for_a_string / width);
  return read_strings(id, type, space, check, [&](hid_t in_memory, void* buffer) {
    return H5Dread(id, in_memory, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer);
  });
}

double Hdf5Source::unpacked_bytes(const Entry& entry) const {
  if (entry.kind == EntryKind::sparse) {
    return Source::unpacked_bytes(entry) +
           SparseGroup::recognize(container_, entry.name, container_.open(entry.name))
               .value()
               .unpacked_bytes();
  }
  const Dataset found = dataset(entry.name);
  return found.unpacked_bytes(Hyperslab::whole(found.stored_shape()));
}

UntypedArray Hdf5Source::read_dense(const Entry& entry, DType dtype, Device device) const {
  return dataset(entry.name).read({}, dtype, device);
}

csr::Matrix Hdf5Source::read_sparse(const Entry& entry, DType dtype, DType index_type,
                                    Device device) const {
  return SparseGroup::recognize(container_, entry.name, container_.open(entry.name))
      .value()
      .read(dtype, index_type, device);
}

}  // namespace hdf5

std::unique_ptr<Source> open_hdf5(const std::filesystem::path& path,
                                  const io::LoadOptions& options) {
  return hdf5::open_in_turn(path, io::Mode::read,
                            {.unpack = options.unpack,
                             .allow_outside = options.allow_outside,
                             .allow_huge = options.allow_huge});
}

}  // namespace cusk::detail
