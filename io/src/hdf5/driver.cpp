#include "hdf5/driver.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <thread>
#include <tuple>
#include <utility>

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

#include <cusk/internal/turn.hpp>
#include <cusk/internal/write_file.hpp>

#include "files/lease.hpp"
#include "files/output_file.hpp"
#include "hdf5/allowed_files.hpp"
#include "hdf5/global_heap.hpp"

namespace cusk::detail::hdf5 {
namespace {

using std::int64_t;

struct FileState {
  int descriptor = -1;
  std::string name;
  std::shared_ptr<JournaledFile> file;
  std::unique_ptr<Lease> lease{};  // A writer's, if the file is not locked.
  bool is_locked = false;
  bool is_writable = false;
  bool needs_recovery = false;
  bool is_accepted = false;  // The library and cusk have checked it, so its end is known.
  bool awaits_commit = false;
  bool is_inherited = false;  // From the parent of this process.
  std::thread::id opener = std::this_thread::get_id();
};

// Guarded by the lock.
struct Driver {
  hid_t id = H5I_INVALID_HID;
  H5FD_class_t base{};  // The functions of the default driver, which ours wrap.
  std::map<H5FD_t*, FileState, std::less<>> files;
  std::optional<std::size_t> chunk_bytes;  // Of an ExpectedChunk.
  std::string last_closed;
};

Driver& driver() {
  static auto* const only = new Driver;
  return *only;
}

FileState& state_of(const H5FD_t* file) { return driver().files.find(file)->second; }

auto find_by_descriptor(int descriptor) {
  return std::ranges::find(driver().files, descriptor,
                           [](const auto& entry) { return entry.second.descriptor; });
}

// An exception must not pass through the library.
template <class Work>
herr_t for_the_library(const Work& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_VFL, H5E_SYSERRSTR, "%s",
             error.what());
    return -1;
  }
}

// Check::fail knows these words, which are the library's own for a locked file.
[[noreturn]] void report_busy() { throw BusyError("unable to lock file"); }

int64_t end_of(H5FD_t* file) {
  return static_cast<int64_t>(driver().base.get_eoa(file, H5FD_MEM_DEFAULT));
}

// The default driver keeps its own note of where the file ends.
void tell_base_the_end(H5FD_t* file) { driver().base.truncate(file, H5P_DEFAULT, false); }

void commit_file(H5FD_t* file, FileState& state) {
  state.file->commit(end_of(file));
  tell_base_the_end(file);
  state.is_accepted = true;
  state.awaits_commit = false;
}

int on_compare(const H5FD_t* first, const H5FD_t* second) {
  // A child that opens a file itself must not be given its parent's view of it.
  if (first != second && (state_of(first).is_inherited || state_of(second).is_inherited)) {
    return std::less()(first, second) ? -1 : 1;
  }
  return driver().base.cmp(first, second);
}

// The library would let all threads share one open file, where each could commit, or read, what
// another has half done. One exception: a reader that holds the Turn may share a writer's file,
// since that writer is then an open File, and not a save under way.
void require_no_other_thread(H5FD_t* file) {
  const FileState& ours = state_of(file);
  for (const auto& [other, theirs] : driver().files) {
    if (theirs.opener == ours.opener || on_compare(file, other) != 0) continue;
    if (ours.is_writable || (theirs.is_writable && !Turn::is_held())) report_busy();
  }
}

H5FD_t* on_open(const char* name, unsigned flags, hid_t access, haddr_t most) {
  if (for_the_library([&] { return Confinement::admits(name) ? 0 : -1; }) < 0) return nullptr;
  H5FD_t* file = driver().base.open(name, flags, access, most);
  if (file == nullptr) return nullptr;
  void* handle = nullptr;
  driver().base.get_handle(file, access, &handle);
  const herr_t status = for_the_library([&] {
    const Descriptor descriptor{*static_cast<int*>(handle), name};
    driver().files[file] = {.descriptor = descriptor.number,
                            .name = name,
                            .file = std::make_shared<JournaledFile>(descriptor),
                            .is_writable = (flags & H5F_ACC_RDWR) != 0,
                            .needs_recovery = (flags & H5F_ACC_CREAT) == 0};
    require_no_other_thread(file);
    return 0;
  });
  if (status == 0) return file;
  driver().files.erase(file);
  driver().base.close(file);
  return nullptr;
}

std::filesystem::path lease_of(const FileState& state) {
  return beside(target_of(state.name), ".", ".cusk-open");
}

// Many clusters' file systems have no locks, which is no reason to refuse their files.
herr_t on_lock(H5FD_t* file, hbool_t exclusively) {
  return for_the_library([&] {
    FileState& state = state_of(file);
    const Locking locking = try_to_lock(state.descriptor, exclusively);
    state.is_locked = locking == Locking::done;
    if (locking == Locking::busy) report_busy();
    if (!state.is_locked && Lease::is_held(lease_of(state))) report_busy();
    return 0;
  });
}

// Recovery needs the file's lock, which the library takes between opening and the first read. Two
// writers would destroy the file, so where locks are missing or turned off, they take a lease.
void before_first_read(H5FD_t* file, FileState& state) {
  if (state.is_writable && !state.is_locked) {
    state.lease = Lease::try_to_take(lease_of(state));
    if (!state.lease) report_busy();
  }
  // The default driver took the size before the lock, and a writer may have finished since.
  if (std::cmp_not_equal(driver().base.get_eof(file, H5FD_MEM_DEFAULT), state.file->size())) {
    report_busy();
  }
  state.needs_recovery = false;
  state.file->recover(state.is_writable);
}

herr_t on_unlock(H5FD_t* file) {
  if (!state_of(file).is_inherited) flock(state_of(file).descriptor, LOCK_UN);
  return 0;
}

herr_t on_close(H5FD_t* file) {
  if (FileState& state = state_of(file); !state.is_inherited) {
    try {
      // H5close does not wait for asynchronous writes, whose steps would be stored as zeros.
      if (state.file->has_unfinished_change()) state.file->fail("H5close came during a write");
      if (state.is_accepted && state.awaits_commit) commit_file(file, state);
    } catch (const std::exception&) {
      // A flush has come before, and a close that fails makes the library crash at exit.
    }
    state.file->close();
  }
  // Closing alone would leave the lock with any forked child.
  on_unlock(file);
  driver().last_closed = std::move(state_of(file).name);
  driver().files.erase(file);
  return driver().base.close(file);
}

// The library's buffer for metadata overflows at a damaged address, and only a writer gains by it.
herr_t on_query(const H5FD_t* file, unsigned long* features) {
  const herr_t status = driver().base.query(file, features);
  const auto found = driver().files.find(file);
  if (found != driver().files.end() && !found->second.is_writable) {
    *features &= ~static_cast<unsigned long>(H5FD_FEAT_ACCUMULATE_METADATA);
  }
  return status;
}

herr_t on_read(H5FD_t* file, H5FD_mem_t kind, hid_t transfer, haddr_t offset, std::size_t count,
               void* bytes) {
  return for_the_library([&] {
    FileState& state = state_of(file);
    if (state.needs_recovery) before_first_read(file, state);
    if (state.is_inherited && state.is_writable) throw Error("it belongs to the parent process");
    if (kind == H5FD_MEM_DRAW) state.file->require_no_failure();
    const std::optional<std::size_t> chunk_bytes = driver().chunk_bytes;
    if (kind == H5FD_MEM_DRAW && chunk_bytes.value_or(count) != count) {
      throw Error("its index gives a chunk the wrong size");
    }
    const herr_t status = driver().base.read(file, kind, transfer, offset, count, bytes);
    state.file->apply_to(static_cast<int64_t>(offset), bytes, static_cast<int64_t>(count));
    // The library reads a heap as raw data.
    if (status >= 0 && kind == H5FD_MEM_DRAW && !chunk_bytes &&
        starts_global_heap({static_cast<const char*>(bytes), count})) {
      heap_objects({state.descriptor, "the file", state.file}, static_cast<int64_t>(offset));
    }
    return status;
  });
}

herr_t on_write(H5FD_t* file, H5FD_mem_t kind, hid_t /*transfer*/, haddr_t offset,
                std::size_t count, const void* bytes) {
  FileState& state = state_of(file);
  if (state.is_inherited) return 0;
  state.awaits_commit = true;
  try {
    state.file->write_at(static_cast<int64_t>(offset), bytes, static_cast<int64_t>(count));
  } catch (const std::exception&) {
    // The file reports the failure from now on. The library may read its metadata back.
    if (kind != H5FD_MEM_DRAW) {
      state.file->set_aside(static_cast<int64_t>(offset), bytes, static_cast<int64_t>(count));
    }
  }
  return 0;
}

herr_t on_truncate(H5FD_t* file, hid_t /*transfer*/, hbool_t /*closing*/) {
  state_of(file).awaits_commit = true;
  return 0;
}

// H5close has ended the library. It starts again when it is next called, and gives the same
// identifiers to other things.
herr_t on_terminate() {
  driver().id = H5I_INVALID_HID;
  Id::invalidate_all();
  return 0;
}

// When the child exits, the library closes its copy of each file, with the index of the fork's
// time.
void after_fork_in_child() {
  const int nothing = ::open("/dev/null", O_RDONLY | O_CLOEXEC);
  for (auto& [file, state] : driver().files) {
    state.is_inherited = true;
    std::ignore = state.lease.release();
    // Nor may the child keep a writer's lock, if the parent is killed.
    if (state.is_writable) dup3(nothing, state.descriptor, O_CLOEXEC);
  }
  close(nothing);
}

// Only an open file shows its driver's functions.
H5FD_class_t default_driver() {
  const Check check{"/dev/null"};
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_fapl_sec2(access));
  H5FD_t* sample = H5FDopen(check.subject.c_str(), H5F_ACC_RDONLY, access, HADDR_UNDEF);
  if (sample == nullptr) check.fail();
  const H5FD_class_t functions = *sample->cls;
  H5FDclose(sample);
  return functions;
}

}  // namespace

hid_t journaling_driver() {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, after_fork_in_child);
  Driver& ours = driver();
  if (ours.id >= 0) return ours.id;
  ours.base = default_driver();
  H5FD_class_t derived = ours.base;
  derived.name = "cusk";
  derived.terminate = on_terminate;
  derived.open = on_open;
  derived.close = on_close;
  derived.cmp = on_compare;
  derived.query = on_query;
  derived.read = on_read;
  derived.write = on_write;
  derived.truncate = on_truncate;
  derived.lock = on_lock;
  derived.unlock = on_unlock;
  ours.id = Check{"cusk's file driver"}(H5FDregister(&derived));
  return ours.id;
}

std::shared_ptr<JournaledFile> journaled_file(int descriptor) {
  const Lock lock;
  const auto found = find_by_descriptor(descriptor);
  if (found == driver().files.end()) return nullptr;
  const FileState& state = found->second;
  return state.is_writable || state.file->has_waiting_writes() ? state.file : nullptr;
}

std::string name_of_file(unsigned long serial) {
  const auto found = std::ranges::find(driver().files, serial,
                                       [](const auto& entry) { return entry.first->fileno; });
  return found == driver().files.end() ? driver().last_closed : found->second.name;
}

ExpectedChunk::ExpectedChunk(std::size_t bytes) { driver().chunk_bytes = bytes; }

ExpectedChunk::~ExpectedChunk() { driver().chunk_bytes.reset(); }

void Transaction::commit() const {
  const auto found = find_by_descriptor(descriptor_);
  if (found != driver().files.end()) commit_file(found->first, found->second);
}

void Transaction::trim() const {
  auto& [file, state] = *find_by_descriptor(descriptor_);
  // This thread may have opened the file before, and changed it since.
  if (std::exchange(state.is_accepted, true)) return;
  state.file->trim(end_of(file));
  tell_base_the_end(file);
}

}  // namespace cusk::detail::hdf5
