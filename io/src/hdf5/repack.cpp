#include "hdf5/repack.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <sys/stat.h>
#include <unistd.h>

#include <cusk/core/error.hpp>

#include "formats/source.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/global_heap.hpp"
#include "hdf5/whole_storage.hpp"

namespace cusk::detail::hdf5 {
namespace {

// Whether a copy of its bytes means the same in another file. The other kinds hold addresses.
bool is_portable(hid_t type) {
  return H5Tcommitted(type) == 0 && H5Tdetect_class(type, H5T_REFERENCE) == 0 &&
         H5Tdetect_class(type, H5T_VLEN) == 0 && H5Tdetect_class(type, H5T_STRING) == 0;
}

// What a copy of an object must agree in.
struct Summary {
  std::vector<std::string> attributes;
  bool is_dataset = false;
  hsize_t links = 0;
  hsize_t bytes = 0;

  bool operator==(const Summary&) const = default;
};

// Nothing if a copy might differ in some other way.
std::optional<Summary> summary_of(hid_t object, const Check& check) {
  const bool is_group = H5Iget_type(object) == H5I_GROUP;
  if (!is_group && H5Iget_type(object) != H5I_DATASET) return std::nullopt;
  Summary summary{Attributes(object, check.subject).names(), !is_group};
  const Id properties =
      check.own(is_group ? H5Gget_create_plist(object) : H5Dget_create_plist(object));
  unsigned attribute_order = 0;
  unsigned link_order = 0;
  check(H5Pget_attr_creation_order(properties, &attribute_order));
  bool is_plain = H5Oget_comment(object, nullptr, 0) == 0;
  if (is_group) {
    H5G_info_t group{};
    check(H5Gget_info(object, &group));
    summary.links = group.nlinks;
    check(H5Pget_link_creation_order(properties, &link_order));
  } else {
    summary.bytes = H5Dget_storage_size(object);
    is_plain &= is_portable(check.own(H5Dget_type(object))) &&
                H5Pget_layout(properties) != H5D_VIRTUAL && H5Pget_external_count(properties) == 0;
  }
  for (const std::string& name : summary.attributes) {
    const Id attribute = check.own(H5Aopen(object, name.c_str(), H5P_DEFAULT));
    summary.bytes += H5Aget_storage_size(attribute);
    const Id type = check.own(H5Aget_type(attribute));
    is_plain &= is_portable(type) || (H5Tget_class(type) == H5T_STRING && H5Tcommitted(type) == 0);
  }
  if (!is_plain || attribute_order != 0 || link_order != 0) return std::nullopt;
  return summary;
}

using Survey = std::map<std::string, Summary>;

std::optional<Survey> survey_of(const Container& file, std::size_t most_names = SIZE_MAX) {
  const Check check = file.reading("");
  std::vector<Link> links = links_below(file.open(""), check, most_names);
  if (links.size() > most_names) return std::nullopt;
  links.push_back({"/", H5L_TYPE_HARD});
  Survey survey;
  for (const auto& [name, type] : links) {
    const auto summary =
        type == H5L_TYPE_HARD ? summary_of(file.open(normal_name(name)), check) : Summary();
    if (!summary) return std::nullopt;
    survey[name] = *summary;
  }
  return survey;
}

std::int64_t bytes_in(const Survey& survey) {
  constexpr hsize_t bytes_per_name = 512;
  hsize_t bytes = 0;
  for (const auto& [name, summary] : survey) bytes += summary.bytes + bytes_per_name;
  // A damaged file can claim any size.
  return static_cast<std::int64_t>(std::min<hsize_t>(bytes, INT64_MAX / 8));
}

// Whether a new file could take its place unnoticed.
bool is_replaceable(const Container& file) {
  const Id properties(H5Fget_create_plist(file.id()));
  hsize_t user_block = 0;
  H5F_fspace_strategy_t strategy{};
  struct stat status {};
  // A File of this program that has it open too would go on writing to the old one.
  return H5Fget_obj_count(file.id(), H5F_OBJ_FILE) == 1 &&
         fstat(file.descriptor().number, &status) == 0 && status.st_nlink == 1 &&
         status.st_uid == geteuid() && H5Pget_userblock(properties, &user_block) >= 0 &&
         user_block == 0 &&
         H5Pget_file_space_strategy(properties, &strategy, nullptr, nullptr) >= 0 &&
         strategy == H5F_FSPACE_STRATEGY_FSM_AGGR;
}

void copy_attribute(hid_t from, hid_t to, const std::string& name, const Check& check) {
  // An object with several names comes up under each.
  if (check(H5Aexists(to, name.c_str())) > 0) return;
  const Id old = check.own(H5Aopen(from, name.c_str(), H5P_DEFAULT));
  const Id type = check.own(H5Aget_type(old));
  const Id space = check.own(H5Aget_space(old));
  const Id copy = check.own(
      H5Acreate2(to, name.c_str(), type, space, check.own(H5Aget_create_plist(old)), H5P_DEFAULT));
  const auto count = static_cast<std::size_t>(check(H5Sget_simple_extent_npoints(space)));
  if (count == 0) return;
  const auto read = [&](hid_t as, void* into) { return H5Aread(old, as, into); };
  if (H5Tis_variable_str(type) > 0) require_strings_in_heap(old, count, read, check);
  std::vector<char> values(count * H5Tget_size(type));
  check(read(type, values.data()));
  const herr_t status = H5Awrite(copy, type, values.data());
  H5Dvlen_reclaim(type, space, H5P_DEFAULT, values.data());
  check(status);
}

// One call keeps the objects that have several names whole, but it cannot copy onto the root.
void copy_objects(const Container& from, const Container& to, const Survey& survey) {
  const Check check = to.writing("");
  std::string staging = "copy";
  while (survey.contains(staging)) staging += '_';
  // Without attributes, because HDF5 1.10 can crash on an object that has many.
  const Id options(H5Pcreate(H5P_OBJECT_COPY));
  check(H5Pset_copy_object(options, H5O_COPY_WITHOUT_ATTR_FLAG));
  check(H5Ocopy(from.id(), "/", to.id(), staging.c_str(), options, H5P_DEFAULT));
  for (const auto& [name, summary] : survey) {
    if (name.find('/') != std::string::npos) continue;
    check(H5Lmove(to.id(), joined(staging, name).c_str(), to.id(), name.c_str(), link_properties(),
                  H5P_DEFAULT));
  }
  check(H5Ldelete(to.id(), staging.c_str(), H5P_DEFAULT));
  for (const auto& [name, summary] : survey) {
    for (const std::string& attribute : summary.attributes) {
      copy_attribute(check.own(H5Oopen(from.id(), name.c_str(), H5P_DEFAULT)),
                     check.own(H5Oopen(to.id(), name.c_str(), H5P_DEFAULT)), attribute, check);
    }
  }
}

}  // namespace

bool is_due_for_survey(std::int64_t size_before, std::int64_t size_after) {
  constexpr std::int64_t harmless_bytes = 1 << 20;
  if (size_after < harmless_bytes) return false;
  const auto step = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(size_after) / 4);
  return size_after / step > size_before / step;
}

std::optional<std::int64_t> size_of_copy(const Container& file,
                                         const std::vector<std::string>& left_out,
                                         std::size_t most_names) try {
  const Lock lock;
  auto survey = is_replaceable(file) ? survey_of(file, most_names) : std::nullopt;
  if (!survey) return std::nullopt;
  // A sparse matrix is the parent of its arrays.
  std::erase_if(*survey, [&](const auto& entry) {
    return std::ranges::count(left_out, entry.first) > 0 ||
           std::ranges::count(left_out, parent_of(entry.first)) > 0;
  });
  return bytes_in(*survey);
} catch (const Error&) {
  return std::nullopt;
}

// So copying adds at most two bytes for every three that were replaced. With the quarter by which a
// file can grow between surveys, it stays within about three times its contents.
bool is_wasteful(std::int64_t size, std::int64_t size_of_copy) {
  return size >= size_of_copy * 5 / 2;
}

bool copy_contents(const Container& from, Container& to) {
  const Lock lock;
  const auto survey = survey_of(from);
  if (!survey) return false;
  for (const auto& [name, summary] : *survey) {
    if (summary.is_dataset) require_whole_storage(from.open(name), from.reading(name));
  }
  to.reserve(bytes_in(*survey));
  copy_objects(from, to, *survey);
  return survey_of(to) == survey;
}

void repack_if_wasteful(const std::filesystem::path& path, std::int64_t size_before) try {
  std::error_code unknown;
  const auto size = static_cast<std::int64_t>(file_size(path, unknown));
  if (unknown || !is_due_for_survey(size_before, size)) return;
  // While it is open here, other programs cannot write it.
  const Container old(path, io::Mode::read);
  const auto needed = size_of_copy(old);
  if (!needed || !is_wasteful(size, *needed)) return;
  Container copy(path, io::Mode::write);
  if (copy_contents(old, copy) && old.is_at_its_path()) copy.commit();
} catch (const Error&) {
  // The save has succeeded, and the file is only larger than it need be.
}

}  // namespace cusk::detail::hdf5
