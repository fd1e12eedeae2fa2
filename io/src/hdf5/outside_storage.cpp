#include "hdf5/outside_storage.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <set>
#include <utility>

#include <fmt/core.h>

#include <cusk/io/error.hpp>

#include "files/messages.hpp"
#include "formats/source.hpp"
#include "hdf5/dataset.hpp"

namespace cusk::detail::hdf5 {
namespace {

namespace fs = std::filesystem;
using Name = std::array<char, PATH_MAX>;

constexpr int deepest_sources = 8;

// Where the library looks: beside the virtual dataset's file, and in the current folder.
fs::path find_source(const fs::path& own, const fs::path& name) {
  if (name == ".") return own;
  std::error_code missing;
  const fs::path relative = name.is_absolute() ? name.filename() : name;
  for (const fs::path& path : {own.parent_path() / name, own.parent_path() / relative, relative,
                               fs::canonical(own, missing).parent_path() / relative}) {
    if (fs::exists(path, missing)) return path;
  }
  return own.parent_path() / name;
}

// In a source's name, %b stands for the number of each block, and %% for a percent sign.
std::string expanded(std::string_view pattern, int block) {
  std::string text;
  for (; !pattern.empty(); pattern.remove_prefix(1)) {
    const bool is_escape = pattern.size() > 1 && pattern[0] == '%';
    if (is_escape) pattern.remove_prefix(1);
    text += is_escape && pattern[0] == 'b' ? std::to_string(block) : std::string(1, pattern[0]);
  }
  return text;
}

class StorageCheck {
 public:
  explicit StorageCheck(const Container& input) : input_(input) {}

  void require_storage(hid_t dataset, const Check& check, int depth) {
    const Id properties = check.own(H5Dget_create_plist(dataset));
    if (H5Pget_layout(properties) == H5D_VIRTUAL) {
      return require_sources(dataset, properties, check, depth);
    }
    const auto count = static_cast<double>(H5Sget_simple_extent_npoints(Id(H5Dget_space(dataset))));
    const auto size = static_cast<double>(H5Tget_size(Id(H5Dget_type(dataset))));
    require_compact_storage(dataset, properties, count * size, check);
    require_raw_files(properties, static_cast<std::int64_t>(std::clamp(count * size, 0.0, 0x1p62)),
                      check);
  }

  double bytes() const { return bytes_; }

 private:
  // Returns its canonical path.
  fs::path admit(const fs::path& file, const Check& check) {
    input_.allowed_files().require(file, check.subject);
    const auto bytes = static_cast<double>(InputFile(file).size());
    const auto [found, is_new] = files_.insert(fs::canonical(file));
    if (is_new) bytes_ += bytes;
    return *found;
  }

  void require_sources(hid_t dataset, hid_t properties, const Check& check, int depth) {
    if (depth == deepest_sources) {
      throw io::FormatError(
          fmt::format("{} is virtual through more than {} levels", check.subject, depth));
    }
    Name own{};
    check(H5Fget_name(dataset, own.data(), own.size() - 1));
    std::size_t count = 0;
    check(H5Pget_virtual_count(properties, &count));
    for (std::size_t index = 0; index < count; ++index) {
      Name file{};
      Name name{};
      const auto longest =
          std::max(check(H5Pget_virtual_filename(properties, index, file.data(), file.size())),
                   check(H5Pget_virtual_dsetname(properties, index, name.data(), name.size())));
      if (longest >= PATH_MAX) throw io::FormatError(check.subject + " has too long a source name");
      const auto source = [&](int block) {
        return std::pair(expanded(file.data(), block), expanded(name.data(), block));
      };
      // A pattern stands for as many sources as there are.
      const bool is_pattern = source(0) != source(1);
      for (int block = 0; block == 0 || is_pattern; ++block) {
        const auto [path, dataset_name] = source(block);
        if (!require_source(find_source(own.data(), path), dataset_name, is_pattern, check,
                            depth)) {
          break;
        }
      }
    }
  }

  // Returns false for one that is absent and may be.
  bool require_source(const fs::path& file, const std::string& name, bool may_be_absent,
                      const Check& check, int depth) {
    if (std::error_code missing; may_be_absent && !fs::exists(file, missing)) return false;
    const std::pair key(admit(file, check), name);
    if (checked_.contains(key)) return true;
    const Container source(file, input_);
    if (may_be_absent && !source.contains(normal_name(name))) return false;
    require_storage(source.open(normal_name(name)), source.reading(name), depth + 1);
    checked_.insert(key);
    return true;
  }

  void require_raw_files(hid_t properties, std::int64_t bytes, const Check& check) {
    for (int index = 0; index < H5Pget_external_count(properties); ++index) {
      Name name{};
      off_t offset = 0;
      hsize_t room = 0;
      check(H5Pget_external(properties, index, name.size() - 1, name.data(), &offset, &room));
      // A source can grow, so even a file that is not needed now must be an allowed one.
      input_.allowed_files().require(name.data(), check.subject);
      const auto needed = static_cast<std::int64_t>(std::min<hsize_t>(room, bytes));
      if (needed == 0) continue;
      if (offset < 0 || std::cmp_less(fs::file_size(admit(name.data(), check)),
                                      static_cast<std::uint64_t>(offset) + needed)) {
        throw io::FormatError(fmt::format("{} is truncated: {} lacks some of its {} bytes",
                                          check.subject, quote(name.data()), needed));
      }
      bytes -= needed;
    }
  }

  const Container& input_;
  std::set<fs::path> files_;
  std::set<std::pair<fs::path, std::string>> checked_;
  double bytes_ = 0;
};

}  // namespace

bool is_stored_outside(hid_t properties) {
  return H5Pget_layout(properties) == H5D_VIRTUAL || H5Pget_external_count(properties) > 0;
}

double bytes_in_other_files(hid_t dataset, hid_t properties, const Container& container,
                            const Check& check) {
  const Lock lock;
  if (!is_stored_outside(properties)) {
    const Descriptor holder{descriptor_of(dataset, check), check.subject};
    return holder.number == container.descriptor().number ? 0 : static_cast<double>(holder.size());
  }
  const bool is_virtual = H5Pget_layout(properties) == H5D_VIRTUAL;
  // The library would open the sources for writing, which fails while anybody reads them.
  if (is_virtual && container.mode() != io::Mode::read) {
    throw io::FileError(fmt::format("{} is virtual, and so needs Mode::read", check.subject));
  }
  StorageCheck storage(container);
  try {
    storage.require_storage(dataset, check, 0);
  } catch (const io::FileError& error) {
    if (!is_virtual) throw;
    throw io::FileError(
        fmt::format("{} is virtual, and lacks a source: {}", check.subject, error.what()));
  }
  return storage.bytes();
}

}  // namespace cusk::detail::hdf5
