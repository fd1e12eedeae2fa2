#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cusk/io/file_options.hpp>

#include "files/output_file.hpp"
#include "formats/size_limit.hpp"
#include "hdf5/allowed_files.hpp"
#include "hdf5/library.hpp"
#include "hdf5/raw_file.hpp"

namespace cusk::detail::hdf5 {

/// An open HDF5 file: its names, its room on the disk, and how it becomes durable. Names are
/// normal.
class Container {
 public:
  Container(const std::filesystem::path& path, io::Mode mode, const io::OpenOptions& options = {});

  /// For reading a file that `input` names. It is allowed the same files as `input`.
  Container(const std::filesystem::path& path, const Container& input);

  /// Commits nothing.
  ~Container();
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;

  hid_t id() const { return file_; }
  io::Mode mode() const { return mode_; }
  const Descriptor& descriptor() const { return descriptor_; }
  const AllowedFiles& allowed_files() const { return allowed_; }
  const SizeLimit& size_limit() const { return size_limit_; }

  /// Whether the size limit is lifted. It is for a writer, whose file holds its own data.
  static bool is_unlimited(io::Mode mode, const io::OpenOptions& options) {
    return options.allow_huge || mode != io::Mode::read;
  }

  /// A writer works on stored values, so only a reader unpacks them.
  bool unpacks() const { return unpacks_; }

  /// By its extension, or by the mark that the netCDF library leaves.
  bool is_netcdf() const;

  Check reading(std::string_view name) const;
  Check writing(std::string_view name) const;

  bool contains(const std::string& name) const;

  /// Throws NotFoundError, listing the group that lacks it, and FormatError for damage, or for a
  /// link to a file that is not allowed.
  Id open(const std::string& name) const;

  /// Throws ValueError if a part of the path is not a group, or with `is_new` if the name is taken.
  void require_room_for(const std::string& name, bool is_new = true) const;

  /// Throws ValueError if the object is in another file, behind a link.
  void require_own(hid_t object, const std::string& name) const;

  Id create_group(const std::string& name);
  void unlink(const std::string& name);

  /// Gives an object a random name in the same group, and returns that.
  std::string rename_aside(const std::string& name);

  /// Whether the path still leads to this file. A save without a name replaces a file at any time.
  bool is_at_its_path() const;

  /// Takes disk space for that much data and some metadata, or throws FileError. The library cannot
  /// recover from a write of its own that fails, so this comes before every change.
  void reserve(std::int64_t bytes = 0);

  void flush();

  /// Syncs, and in Mode::write puts the file in place.
  void commit();

  /// Closes a file that is written, and removes a temporary one.
  void discard() noexcept;

  /// For Mode::write: completes the temporary file, leaves it there, and returns its name.
  std::filesystem::path keep_uncommitted();

 private:
  void create(const std::filesystem::path& path);
  void open_existing(const std::filesystem::path& path);
  void write_index(hid_t file);
  void close();
  std::string existing_prefix(const std::string& name) const;
  void require_header_at(unsigned long serial, haddr_t address, const Check& check) const;

  io::Mode mode_;
  AllowedFiles allowed_;
  SizeLimit size_limit_;
  bool unpacks_;
  std::optional<OutputFile> output_;
  Id file_;
  Descriptor descriptor_;  // The library's own.
  RawFile raw_;
  unsigned long serial_ = 0;  // The library's number for the file.
  // The addresses of some headers that were found whole, since an object is opened again for each
  // of its attributes. Guarded by the lock.
  mutable std::array<haddr_t, 61> checked_headers_{};
  std::atomic<std::int64_t> reserved_end_ = 0;
};

/// Creation properties of that kind. With the time in it, the same data would give different bytes.
Id untimed(hid_t kind);

/// UTF-8 names, with missing groups created.
Id link_properties();

struct Link {
  std::string path;  ///< From the group that is listed.
  H5L_type_t type;
};

/// At any depth. It stops once it has more than `most`, and throws FormatError if a link is
/// damaged. The caller holds the lock.
std::vector<Link> links_below(hid_t group, const Check& check, std::size_t most = SIZE_MAX);

/// Of the file that holds an object. The caller holds the lock.
int descriptor_of(hid_t object, const Check& check);

}  // namespace cusk::detail::hdf5
