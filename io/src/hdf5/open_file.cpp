#include "hdf5/open_file.hpp"

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>

#include <fmt/core.h>
#include <unistd.h>

#include <cusk/internal/operands.hpp>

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
  }

  void abandon() {
    // A forked child has none of the threads that write.
    if (getpid() != process_) return;
    const std::lock_guard lock(mutex_);
    for (OpenFile* file : files_) file->abandon();
  }

  pid_t process_ = getpid();
  std::mutex mutex_;
  std::set<OpenFile*> files_;
};

}  // namespace

OpenFile::OpenFile(const std::filesystem::path& path, Mode mode) : source(path, mode) {
  OpenFiles::all().add(this);
}

OpenFile::~OpenFile() { OpenFiles::all().remove(this); }

void OpenFile::spoil(const std::exception& error) {
  if (container().mode() == Mode::write && spoiled_by_.empty()) spoiled_by_ = error.what();
}

void OpenFile::require_whole() const {
  if (spoiled_by_.empty()) return;
  throw io::FileError(
      fmt::format("{} is left as it was, because a write failed: {}", source.file(), spoiled_by_));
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

void OpenFile::close() {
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
  if (std::exchange(is_abandoned_, true)) return;
  try {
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
