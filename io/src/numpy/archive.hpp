#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include <zip.h>

#include "numpy/npy_header.hpp"

namespace cusk::detail {

using Zip = std::unique_ptr<zip_t, void (*)(zip_t*)>;

/// Throws FormatError, calling the file `name`, if it is no zip archive.
Zip open_zip(const std::filesystem::path& path, int flags, const std::string& name);

/// The .npy members of a zip archive, named without their extension.
class NpyArchive {
 public:
  explicit NpyArchive(const std::filesystem::path& path);

  const std::map<std::string, zip_uint64_t>& members() const { return members_; }

  // Each throws NotFoundError for a missing member, and FormatError for a damaged one.
  NpyHeader header(const std::string& name) const;
  UntypedArray array(const std::string& name, DType dtype, Device device) const;

  /// A short ASCII string; empty if the member is anything else.
  std::string word(const std::string& name) const;

 private:
  class Member;

  std::string file_;
  std::int64_t file_bytes_;
  Zip zip_;
  std::map<std::string, zip_uint64_t> members_;
};

}  // namespace cusk::detail
