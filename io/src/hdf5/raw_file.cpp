#include "hdf5/raw_file.hpp"

#include <optional>
#include <string>

#include <fmt/core.h>

#include <cusk/io/error.hpp>

#include "hdf5/container.hpp"
#include "hdf5/driver.hpp"

namespace cusk::detail::hdf5 {

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) {
    value = value << 8 | static_cast<unsigned char>(bytes[i]);
  }
  return value;
}

RawFile::RawFile(hid_t file, const Check& check)
    : id(file), descriptor(descriptor_of(file, check)) {
  const Id properties = check.own(H5Fget_create_plist(file));
  unsigned intent = 0;
  check(H5Pget_sizes(properties, &address_bytes, &length_bytes));
  check(H5Pget_userblock(properties, &base));
  check(H5Fget_intent(file, &intent));
  is_writable = (intent & H5F_ACC_RDWR) != 0;
}

void RawFile::require_whole(const std::function<void(const Descriptor&)>& inspect,
                            const Check& check) const {
  const auto find_damage = [&]() -> std::optional<std::string> {
    try {
      inspect({descriptor, "the file", journaled_file(descriptor)});
    } catch (const io::FormatError& error) {
      return error.what();
    }
    return std::nullopt;
  };
  std::optional<std::string> damage = find_damage();
  // What is new may be only in the library's cache. This flush commits nothing.
  if (damage && is_writable) {
    check(H5Fflush(id, H5F_SCOPE_LOCAL));
    damage = find_damage();
  }
  if (damage) throw io::FormatError(fmt::format("{} is damaged: {}", check.subject, *damage));
}

}  // namespace cusk::detail::hdf5
