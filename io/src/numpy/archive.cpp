#include "numpy/archive.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <cusk/io/error.hpp>

#include "files/descriptor.hpp"
#include "files/messages.hpp"
#include "formats/source.hpp"
#include "transfer/tiles.hpp"

namespace cusk::detail {
namespace {

using std::int64_t;

constexpr std::string_view suffix = ".npy";

}  // namespace

Zip open_zip(const std::filesystem::path& path, int flags, const std::string& name) {
  int code = 0;
  Zip zip(zip_open(path.c_str(), flags, &code), zip_discard);
  if (zip) return zip;
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  throw io::FormatError(fmt::format("{} is truncated, or is no .npz file: {}", name, cause));
}

/// One member, read from its start.
class NpyArchive::Member {
 public:
  Member(const NpyArchive& archive, const std::string& name)
      : subject_(subject_of(archive.file_, name)), stream_(nullptr, zip_fclose) {
    const auto found = archive.members_.find(name);
    if (found == archive.members_.end()) {
      std::vector<std::string> names;
      names.reserve(archive.members_.size());
      for (const auto& member : archive.members_) names.push_back(member.first);
      throw_not_found(archive.file_, name, names);
    }
    zip_stat_t status;
    if (zip_stat_index(archive.zip_.get(), found->second, 0, &status) == 0) {
      stream_.reset(zip_fopen_index(archive.zip_.get(), found->second, 0));
    }
    if (!stream_) fail(zip_strerror(archive.zip_.get()));
    header_ = read_npy_header([this](int64_t count) { return next(count); }, subject_);
    const auto packed = std::min<zip_uint64_t>(status.comp_size, archive.file_bytes_);
    const zip_uint64_t most = packed * (status.comp_method == ZIP_CM_STORE ? 1 : greatest_ratio);
    payload_ = static_cast<int64_t>(std::min(status.size, most)) - header_.length;
  }

  const NpyHeader& header() const { return header_; }

  std::string next(int64_t count) {
    std::string bytes(count, '\0');
    bytes.resize(read(bytes.data(), count));
    return bytes;
  }

  UntypedArray array(DType dtype, Device device) {
    if (!header_.encoding) fail("it is " + header_.entry("").dtype);
    const Shape shape = header_.stored_shape();
    const int bytes = header_.encoding->dtype.bytes;
    const int64_t needed = checked_size(shape, header_.encoding->dtype) * bytes;
    if (needed != payload_) {
      fail(fmt::format("shape {} needs {} bytes, and it has {}", to_string(header_.shape), needed,
                       payload_));
    }
    UntypedArray array = allocate(dtype, header_.shape, device);
    const auto read_tile = [&](const Hyperslab& tile, std::byte* elements) {
      if (read(elements, tile.size() * bytes) < tile.size() * bytes) fail("it is truncated");
    };
    read_tiles({subject_, *header_.encoding, shape, filled(shape.size(), 1), 1},
               Hyperslab::whole(shape), read_tile,
               header_.fortran_order ? transpose(array) : array);
    // libzip compares the checksum when it meets the end.
    if (!next(1).empty()) fail("it is longer than the archive says");
    return array;
  }

 private:
  int64_t read(void* bytes, int64_t count) {
    const int64_t got = zip_fread(stream_.get(), bytes, count);
    if (got < 0) fail(zip_file_strerror(stream_.get()));
    return got;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw io::FormatError(fmt::format("cannot read {}: {}", subject_, cause));
  }

  std::string subject_;
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> stream_;
  NpyHeader header_;
  int64_t payload_ = 0;
};

NpyArchive::NpyArchive(const std::filesystem::path& path)
    : file_(path), file_bytes_(InputFile(path).size()), zip_(open_zip(path, ZIP_RDONLY, file_)) {
  const int64_t count = zip_get_num_entries(zip_.get(), 0);
  for (int64_t index = 0; index < count; ++index) {
    const char* found = zip_get_name(zip_.get(), index, 0);
    const std::string_view name = found != nullptr ? found : "";
    // The archiver of macOS adds a record of each file's attributes.
    if (!lower_case(name).ends_with(suffix) || name.starts_with("__MACOSX/")) continue;
    members_[normal_name(name.substr(0, name.size() - suffix.size()))] = index;
  }
  if (count > 0 && members_.empty()) {
    throw io::FormatError(fmt::format("{} is a zip archive with no .npy in it", file_));
  }
}

NpyHeader NpyArchive::header(const std::string& name) const { return Member(*this, name).header(); }

UntypedArray NpyArchive::array(const std::string& name, DType dtype, Device device) const {
  return Member(*this, name).array(dtype, device);
}

std::string NpyArchive::word(const std::string& name) const {
  constexpr int64_t longest = 64;
  Member member(*this, name);
  if (member.header().descr.find_first_of("SU") > 1) return "";
  // Dropping zeros turns ASCII in four bytes a character into plain text.
  std::string text = member.next(longest);
  std::erase(text, '\0');
  return text;
}

}  // namespace cusk::detail
