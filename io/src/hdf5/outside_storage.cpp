#include "hdf5/outside_storage.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include <fmt/core.h>

#include <cusk/io/error.hpp>

#include "files/messages.hpp"
#include "formats/source.hpp"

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

// Nothing for a pattern, which stands for as many sources as there are.
std::optional<std::string> literal(const Name& name) {
  std::string text;
  for (const char* c = name.data(); *c != '\0'; ++c) {
    if (*c == '%') {
      ++c;
      if (*c != '%') return std::nullopt;
    }
    text += *c;
  }
  return text;
}

void require_storage(hid_t dataset, const Check& check, int depth);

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
    Name text{};
    check(H5Pget_virtual_filename(properties, index, text.data(), text.size() - 1));
    const auto file = literal(text);
    check(H5Pget_virtual_dsetname(properties, index, text.data(), text.size() - 1));
    const auto name = literal(text);
    if (!file || !name) continue;
    const Container source(find_source(own.data(), *file), io::Mode::read);
    require_storage(source.open(normal_name(*name)), source.reading(*name), depth + 1);
  }
}

void require_raw_files(hid_t properties, std::int64_t bytes, const Check& check) {
  for (int index = 0; index < H5Pget_external_count(properties); ++index) {
    Name name{};
    off_t offset = 0;
    hsize_t room = 0;
    check(H5Pget_external(properties, index, name.size() - 1, name.data(), &offset, &room));
    const auto needed = static_cast<std::int64_t>(std::min<hsize_t>(room, bytes));
    if (needed > 0 && (offset < 0 || InputFile(name.data()).size() - offset < needed)) {
      throw io::FormatError(fmt::format("{} is truncated: {} lacks some of its {} bytes",
                                        check.subject, quote(name.data()), needed));
    }
    bytes -= needed;
  }
}

void require_storage(hid_t dataset, const Check& check, int depth) {
  const Id properties = check.own(H5Dget_create_plist(dataset));
  if (H5Pget_layout(properties) == H5D_VIRTUAL) {
    return require_sources(dataset, properties, check, depth);
  }
  const auto count = static_cast<double>(H5Sget_simple_extent_npoints(Id(H5Dget_space(dataset))));
  const auto size = static_cast<double>(H5Tget_size(Id(H5Dget_type(dataset))));
  require_raw_files(properties, static_cast<std::int64_t>(std::clamp(count * size, 0.0, 0x1p62)),
                    check);
}

}  // namespace

bool is_stored_outside(hid_t properties) {
  return H5Pget_layout(properties) == H5D_VIRTUAL || H5Pget_external_count(properties) > 0;
}

void require_outside_storage(hid_t dataset, io::Mode mode, const Check& check) {
  const Lock lock;
  const Id properties = check.own(H5Dget_create_plist(dataset));
  if (H5Pget_layout(properties) != H5D_VIRTUAL) return require_storage(dataset, check, 0);
  // The library would open the sources for writing, which fails while anybody reads them.
  if (mode != io::Mode::read) {
    throw io::FileError(fmt::format("{} is virtual, and so needs Mode::read", check.subject));
  }
  try {
    require_storage(dataset, check, 0);
  } catch (const Error& error) {
    throw io::FileError(
        fmt::format("{} is virtual, and lacks a source: {}", check.subject, error.what()));
  }
}

}  // namespace cusk::detail::hdf5
