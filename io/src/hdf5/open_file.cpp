#include "hdf5/open_file.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>
#include <tuple>
#include <vector>

#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <cusk/internal/operands.hpp>

#include "hdf5/in_turn.hpp"

namespace cusk::detail {

using io::Mode;

namespace {

// At exit the library would close these itself, with the steps that are still pending as zeros.
// Handlers run in reverse, so ours comes before its own.
class OpenFiles {
 public:
  static OpenFiles& all() {
    static auto* const only = new OpenFiles;
    return *only;
  }

  void add(OpenFile* file) {
    const std::lock_guard lock(mutex_);
    files_.insert(file);
  }
  void remove(OpenFile* file) {
    const std::lock_guard lock(mutex_);
    files_.erase(file);
  }

 private:
  OpenFiles() {
    std::atexit([] { all().abandon(); });
    pthread_atfork(nullptr, nullptr, [] { all().forget(); });
  }

  // The files are the parent's, and one of its threads may have been in the middle of add().
  void forget() {
    std::construct_at(&mutex_);
    std::construct_at(&files_);
  }

  void abandon() {
    const std::lock_guard lock(mutex_);
    for (OpenFile* file : files_) file->abandon();
  }

  std::mutex mutex_;
  std::set<OpenFile*> files_;
};

// The space inside a file that the library would give to new data, if that is worth the search.
std::vector<JournaledFile::Range> free_space_of(hid_t file) {
  constexpr hssize_t least_bytes = 256 << 10;
  const hdf5::Lock lock;
  hsize_t user_block = 0;
  if (H5Fget_freespace(file) < least_bytes ||
      H5Pget_userblock(hdf5::Id(H5Fget_create_plist(file)), &user_block) < 0) {
    return {};
  }
  std::vector<H5F_sect_info_t> sections(
      std::max<ssize_t>(H5Fget_free_sections(file, H5FD_MEM_DEFAULT, 0, nullptr), 0));
  if (sections.empty() ||
      H5Fget_free_sections(file, H5FD_MEM_DEFAULT, sections.size(), sections.data()) < 0) {
    return {};
  }
  std::vector<JournaledFile::Range> ranges;
  ranges.reserve(sections.size());
  for (const auto [address, size] : sections) {
    ranges.push_back({static_cast<std::int64_t>(user_block + address),
                      static_cast<std::int64_t>(user_block + address + size)});
  }
  return ranges;
}

}  // namespace

OpenFile::OpenFile(const std::filesystem::path& path, Mode mode, const io::OpenOptions& options)
    : own_source_(hdf5::open_in_turn(path, mode, options)), process_(getpid()) {
  if (mode != Mode::read) journaled_ = container().descriptor().journaled;
  if (mode == Mode::write) journaled_->rename(source.file());
  OpenFiles::all().add(this);
}

OpenFile::~OpenFile() {
  OpenFiles::all().remove(this);
  if (is_replacing_) abandon();
  if (!is_inherited()) return;
  // Their destructors would wait for the parent's threads, and remove its temporary file.
  std::ignore = own_queue_.release();
  std::ignore = own_source_.release();
}

bool OpenFile::is_inherited() const {
  return container().mode() != Mode::read && getpid() != process_;
}

void OpenFile::require_open() const {
  if (is_inherited()) {
    throw ValueError("the file is closed in this forked child; only its parent may write it");
  }
  if (is_abandoned_) throw ValueError("the file is closed");
  if (container().id() < 0) throw ValueError("the file is closed, because H5close was called");
}

void OpenFile::give_up(const std::string& cause) {
  if (journaled_) journaled_->fail(cause);
}

void OpenFile::spoil(const std::exception& error) {
  if (container().mode() == Mode::write) give_up(error.what());
}

void OpenFile::require_whole() const {
  if (journaled_) journaled_->require_no_failure();
}

void OpenFile::settle() {
  const auto failure = queue.drain();
  if (!failure) return;
  try {
    std::rethrow_exception(failure->error);
  } catch (const std::exception& error) {
    spoil(error);
    if (!failure->was_reported) throw;
  }
}

void OpenFile::prepare_to_change() {
  forbid_in_recording("writing a file");
  if (container().mode() == Mode::read) {
    throw ValueError(fmt::format("cannot change {}: it was opened with Mode::read", source.file()));
  }
  if (queue.has_failed()) settle();
  require_whole();
}

void OpenFile::store(hdf5::WriteJob job) {
  try {
    job.store();
  } catch (const std::exception& error) {
    job.undo();
    spoil(error);
    throw;
  }
}

void OpenFile::overwrite(const hdf5::WriteJob& job) {
  try {
    job.store();
  } catch (const std::exception& error) {
    give_up(error.what());
    throw;
  }
}

void OpenFile::start_replacing(const std::string& name, bool reuses_space) {
  hdf5::Container& file = container();
  file.require_room_for(name, false);
  const bool exists = file.contains(name);
  if (exists) {
    file.require_own(file.open(parent_of(name)), name);
    if (source.find(name).kind == io::EntryKind::group) {
      throw ValueError(fmt::format("cannot write {}: it is a group", source.subject(name)));
    }
  }
  file.reserve();
  is_replacing_ = true;
  if (!exists) return;
  if (reuses_space) return file.unlink(name);
  replaced_.push_back(file.rename_aside(name));
}

void OpenFile::flush() {
  guarding([&] { container().flush(); });
  if (container().mode() == Mode::append) journaled_->set_unused(free_space_of(container().id()));
}

void OpenFile::close() {
  if (is_inherited()) return;
  for (; !replaced_.empty(); replaced_.pop_back()) container().unlink(replaced_.back());
  is_replacing_ = false;
  // A File that the program has left open when it called H5close has been closed with the library.
  if (container().mode() == Mode::append && journaled_->was_closed_whole()) return settle();
  if (is_abandoned_ && container().mode() == Mode::write) {
    throw io::FileError(
        fmt::format("{} was not replaced, because the program is exiting", source.file()));
  }
  try {
    settle();
  } catch (const std::exception&) {
    // The writes that succeeded are still owed their sync.
    if (container().mode() == Mode::append) container().commit();
    throw;
  }
  require_whole();
  container().commit();
}

void OpenFile::abandon() noexcept {
  if (is_inherited() || std::exchange(is_abandoned_, true)) return;
  try {
    if (is_replacing_) {
      give_up("it was not closed");
      return container().discard();
    }
    if (container().mode() != Mode::write) return close();
    if (std::uncaught_exceptions() > exceptions_at_opening_) return;
    settle();
    require_whole();
    const std::filesystem::path kept = container().keep_uncommitted();
    std::fprintf(stderr,
                 "cusk: warning: %s was not replaced, because close() was not called; what was "
                 "written is in %s\n",
                 source.file().c_str(), kept.c_str());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cusk: warning: %s\n", error.what());
    container().discard();
  }
}

}  // namespace cusk::detail
