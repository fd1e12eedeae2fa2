#include "hdf5/container.hpp"

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cusk/internal/write_file.hpp>
#include <cusk/io/error.hpp>

#include "files/messages.hpp"
#include "formats/source.hpp"
#include "hdf5/driver.hpp"
#include "hdf5/filters.hpp"
#include "hdf5/object_header.hpp"

namespace cusk::detail::hdf5 {
namespace {

namespace fs = std::filesystem;
using io::Mode;
using std::int64_t;

#if H5_VERSION_GE(1, 12, 0)
using ObjectInfo = H5O_info1_t;
#else
using ObjectInfo = H5O_info_t;
#endif

constexpr int64_t metadata_margin = int64_t{256} << 10;

Id access_properties(Mode mode) {
  Id access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_driver(access, journaling_driver(), nullptr);
  if (mode == Mode::read) return access;
  // The format of 1.8 allows large attributes, and unlike later ones opens after a kill.
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST);
  // The library must keep no data back: it would be stale, or fail when nobody can be told.
  H5Pset_sieve_buf_size(access, 0);
  H5Pset_cache(access, 0, 1, 0, 1);
  return access;
}

void require_signature(const fs::path& path) {
  const InputFile file(path);
  if (H5Fis_hdf5(path.c_str()) > 0) return;
  const std::string start = file.peek(0, 16);
  const std::string cause =
      start.empty()                   ? "it is empty"
      : start.starts_with("MATLAB 7") ? "it is truncated"
      : start.starts_with("MATLAB")   ? "it is in an older format of MATLAB; save it with -v7.3"
      : start.starts_with("CDF")      ? "it is classic netCDF; convert it with nccopy -k nc4"
                                      : "it starts with " + excerpt(start);
  throw io::FormatError(fmt::format("{} is not an HDF5 file: {}", path.string(), cause));
}

// Negative if one of a group's links is damaged. Listing them would then crash the library, but a
// search decodes them one by one.
herr_t decode_links(hid_t group) { return H5Lexists(group, "\x7f no such link", H5P_DEFAULT); }

}  // namespace

Id untimed(hid_t kind) {
  Id properties(H5Pcreate(kind));
  H5Pset_obj_track_times(properties, false);
  return properties;
}

Id link_properties() {
  Id properties(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(properties, 1);
  H5Pset_char_encoding(properties, H5T_CSET_UTF8);
  return properties;
}

// The library visits each group once, so a cycle of links does no harm.
std::vector<Link> links_below(hid_t group, const Check& check, std::size_t most) {
  std::vector<Link> links;
  std::pair state(&links, most);
  const auto collect = [](hid_t top, const char* path, const H5L_info_t* info,
                          void* all) -> herr_t {
    const auto [found, limit] = *static_cast<decltype(state)*>(all);
    found->push_back({path, info->type});
    if (found->size() > limit) return 1;
    // The library enters a group next.
    if (info->type == H5L_TYPE_HARD) {
      const Id below(H5Gopen2(top, path, H5P_DEFAULT));
      if (below >= 0 && decode_links(below) < 0) return -1;
    }
    return std::ranges::count(std::string_view(path), '/') >= deepest_nesting ? 1 : 0;
  };
  check(decode_links(group));
  if (check(H5Lvisit(group, H5_INDEX_NAME, H5_ITER_INC, collect, &state)) > 0 &&
      links.size() <= most) {
    throw io::FormatError(fmt::format("{} has groups nested deeper than the limit of {} levels",
                                      check.subject, deepest_nesting));
  }
  return links;
}

int descriptor_of(hid_t object, const Check& check) {
  const Id file = check.own(H5Iget_file_id(object));
  void* handle = nullptr;
  check(H5Fget_vfd_handle(file, H5P_DEFAULT, &handle));
  return *static_cast<int*>(handle);
}

Container::Container(const fs::path& path, const Container& input) : Container(path, Mode::read) {
  allowed_ = input.allowed_;
}

Container::Container(const fs::path& path, Mode mode, const io::OpenOptions& options)
    : mode_(mode),
      allowed_(path, options.allow_outside),
      size_limit_(path, is_unlimited(mode, options)),
      unpacks_(options.unpack && mode == Mode::read),
      descriptor_{-1, path.string()} {
  const Lock lock;
  register_lzf();
  if (mode == Mode::write) {
    create(path);
  } else {
    open_existing(path);
  }
  raw_ = RawFile(file_, reading(""));
  descriptor_.number = raw_.descriptor;
  ObjectInfo root{};
  reading("")(H5Oget_info2(file_, &root, H5O_INFO_BASIC));
  serial_ = root.fileno;
  // A child process would otherwise hold the file's lock for as long as it lives.
  fcntl(descriptor_.number, F_SETFD, FD_CLOEXEC);
  descriptor_.journaled = journaled_file(descriptor_.number);
  if (mode == Mode::append) Transaction(descriptor_).trim();
}

void Container::create(const fs::path& path) {
  output_.emplace(path);
  // A trial, since the library empties the file and writes its start at once.
  const std::string start(4096, '\0');
  output_->write_at(0, start.data(), std::ssize(start));
  file_ = writing("").own(H5Fcreate(output_->temporary().c_str(), H5F_ACC_TRUNC,
                                    untimed(H5P_FILE_CREATE), access_properties(mode_)));
}

void Container::open_existing(const fs::path& path) {
  require_signature(path);
  const bool writes = mode_ == Mode::append;
  file_ = Check{descriptor_.name, writes}.own(
      H5Fopen(path.c_str(), writes ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access_properties(mode_)));
  if (!writes) return;
  hbool_t persists = false;
  H5Pget_file_space_strategy(Id(H5Fget_create_plist(file_)), nullptr, &persists, nullptr);
  // The library brings that list up to date only as it closes, so after a kill it would hand out
  // space that is in use.
  if (persists) {
    throw io::FileError(fmt::format(
        "cannot write {}: it keeps a list of its free space (fs_persist), which is not safe "
        "against a kill; copy it with h5repack -P 0",
        descriptor_.name));
  }
}

Container::~Container() { discard(); }

void Container::discard() noexcept {
  try {
    if (mode_ != Mode::read && file_ >= 0) close();
  } catch (const std::exception&) {
    // Only a commit can report it.
  }
  output_.reset();
}

bool Container::is_netcdf() const {
  const Lock lock;
  return lower_case(fs::path(descriptor_.name).extension().string()).starts_with(".nc") ||
         H5Aexists(open(""), "_NCProperties") > 0;
}

Check Container::reading(std::string_view name) const {
  return {subject_of(descriptor_.name, name)};
}

Check Container::writing(std::string_view name) const {
  return {subject_of(descriptor_.name, name), true};
}

std::string Container::existing_prefix(const std::string& name) const {
  const Confinement confinement(allowed_);
  std::string found;
  while (found.size() < name.size()) {
    std::string longer = name.substr(0, name.find('/', found.size() + 1));
    if (H5Lexists(file_, longer.c_str(), H5P_DEFAULT) <= 0) break;
    found = std::move(longer);
  }
  confinement.require_none_refused(reading(found).subject);
  return found;
}

bool Container::contains(const std::string& name) const { return existing_prefix(name) == name; }

void Container::require_header_at(unsigned long serial, haddr_t address, const Check& check) const {
  if (serial != serial_) {
    const std::string other = name_of_file(serial);
    const Id file =
        check.own(H5Fopen(other.c_str(), H5F_ACC_RDONLY, access_properties(Mode::read)));
    return require_header(RawFile(file, check), address, check);
  }
  haddr_t& checked = checked_headers_[address % checked_headers_.size()];
  if (mode_ == Mode::write || checked == address) return;
  require_header(raw_, address, check);
  checked = address;
}

Id Container::open(const std::string& name) const {
  const Confinement confinement(allowed_);
  const Id access(H5Pcreate(H5P_LINK_ACCESS));
  H5Pset_elink_acc_flags(access, H5F_ACC_RDONLY);
  ObjectInfo header{};
  const auto locate = [&](const std::string& object) {
    return H5Oget_info_by_name2(file_, ("/" + object).c_str(), &header, H5O_INFO_BASIC, access) >=
           0;
  };
  bool exists = locate(name);
  const std::string found = exists ? name : existing_prefix(name);
  if (found != name) exists = locate(found);
  const Check check = reading(found);
  const std::string path = "/" + found;
  H5L_info_t link{};
  const bool is_link = !exists && !found.empty() &&
                       H5Lget_info(file_, path.c_str(), &link, access) >= 0 &&
                       link.type != H5L_TYPE_HARD;
  const bool is_dangling = is_link && H5Oexists_by_name(file_, path.c_str(), access) <= 0;
  confinement.require_none_refused(check.subject);
  if (is_dangling) {
    throw io::NotFoundError(fmt::format(
        "{} is a link to something that is missing or cannot be opened", check.subject));
  }
  if (exists) require_header_at(header.fileno, header.addr, check);
  Id object = check.own(H5Oopen(file_, path.c_str(), access));
  if (found == name) return object;
  std::vector<std::string> present;
  const auto collect = [](hid_t, const char* child, const H5L_info_t*, void* names) -> herr_t {
    static_cast<std::vector<std::string>*>(names)->emplace_back(child);
    return 0;
  };
  if (H5Iget_type(object) == H5I_GROUP) {
    check(decode_links(object));
    check(H5Literate(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &present));
  }
  throw_not_found(check.subject, name.substr(found.empty() ? 0 : found.size() + 1), present);
}

void Container::require_room_for(const std::string& name, bool is_new) const {
  const Lock lock;
  const std::string found = existing_prefix(name);
  const auto refuse = [&](const std::string& cause) {
    throw ValueError(fmt::format("cannot write {}: {}", writing(name).subject, cause));
  };
  if (name.empty()) refuse("the name is empty");
  if (found == name && is_new) refuse("the name is taken; remove() it first, or use write_part()");
  if (found == name) return;
  const Id parent = open(found);
  if (H5Iget_type(parent) != H5I_GROUP) refuse(quote(found) + " is not a group");
  require_own(parent, name);
}

void Container::require_own(hid_t object, const std::string& name) const {
  const Lock lock;
  if (descriptor_of(object, reading(name)) == descriptor_.number) return;
  throw ValueError(
      fmt::format("cannot write {}: a link leads into another file", writing(name).subject));
}

Id Container::create_group(const std::string& name) {
  const Lock lock;
  require_room_for(name);
  reserve();
  return writing(name).own(
      H5Gcreate2(file_, name.c_str(), link_properties(), untimed(H5P_GROUP_CREATE), H5P_DEFAULT));
}

void Container::unlink(const std::string& name) {
  const Lock lock;
  writing(name)(H5Ldelete(file_, name.c_str(), H5P_DEFAULT));
}

std::string Container::rename_aside(const std::string& name) {
  const Lock lock;
  std::string spare = fmt::format("{}.cusk-{:08x}", name, std::random_device()());
  writing(name)(H5Lmove(file_, name.c_str(), file_, spare.c_str(), link_properties(), H5P_DEFAULT));
  return spare;
}

bool Container::is_at_its_path() const {
  return is_named(descriptor_.number, target_of(descriptor_.name));
}

void Container::reserve(int64_t bytes) {
  hsize_t used = 0;
  {
    const Lock lock;
    writing("")(H5Fget_filesize(file_, &used));
  }
  const auto start = static_cast<int64_t>(used);
  if (bytes <= reserved_end_ - start - metadata_margin) return;
  const int64_t length = std::min(bytes, INT64_MAX / 2) + 2 * metadata_margin;
  descriptor_.allocate(start, length);
  reserved_end_ = start + length;
}

void Container::write_index(hid_t file) {
  const Transaction transaction(descriptor_);
  reserved_end_ = 0;
  writing("")(H5Fflush(file, H5F_SCOPE_LOCAL));
  transaction.commit();
}

void Container::flush() {
  // The long wait for the data comes first, while other threads can still have the lock.
  descriptor_.sync();
  write_index(file_);
  descriptor_.sync();
  struct stat status {};
  if (fstat(descriptor_.number, &status) == 0 && status.st_nlink == 0) {
    throw io::FileError(fmt::format(
        "cannot write {}: it has been removed or replaced since it was opened", descriptor_.name));
  }
}

void Container::close() {
  // The library writes some more as it closes.
  const Transaction transaction(descriptor_);
  const Id closing = std::move(file_);
  try {
    hsize_t used = 0;
    write_index(closing);
    writing("")(H5Fget_filesize(closing, &used));
    descriptor_.set_size(static_cast<int64_t>(used));
  } catch (const Error&) {
    // A file that fails to close makes the library crash at exit, so it closes into memory.
    const int sink = memfd_create("cusk", MFD_CLOEXEC);
    dup3(sink, descriptor_.number, O_CLOEXEC);
    ::close(sink);
    throw;
  }
}

void Container::commit() {
  if (mode_ == Mode::read) file_ = Id();
  if (file_ < 0) return;
  if (mode_ == Mode::append) flush();
  close();
  if (output_) output_->commit();
}

fs::path Container::keep_uncommitted() {
  close();
  fs::path kept = output_->temporary();
  output_->keep();
  return kept;
}

}  // namespace cusk::detail::hdf5
