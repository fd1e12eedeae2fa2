#include "hdf5/driver.hpp"

#include <algorithm>
#include <map>

#include "files/journal.hpp"

namespace cusk::detail::hdf5 {
namespace {

using std::int64_t;

struct FileState {
  Descriptor descriptor;
  bool is_writable = false;
  bool was_recovered = false;
  bool awaits_commit = false;
  Journal journal{};
};

// Guarded by the lock.
struct Driver {
  hid_t id = H5I_INVALID_HID;
  H5FD_class_t base{};
  std::map<H5FD_t*, FileState> files;
  bool is_holding = false;
};

Driver& driver() {
  static auto* const only = new Driver;
  return *only;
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

void commit_file(H5FD_t* file, FileState& state) {
  if (!state.awaits_commit) return;
  const H5FD_class_t& base = driver().base;
  const haddr_t new_end = base.get_eoa(file, H5FD_MEM_DEFAULT);
  const haddr_t old_end = base.get_eof(file, H5FD_MEM_DEFAULT);
  state.journal.commit(state.descriptor, static_cast<int64_t>(std::max(old_end, new_end)));
  state.descriptor.set_size(static_cast<int64_t>(new_end));
  // This only tells the base where the file now ends.
  base.truncate(file, H5P_DEFAULT, false);
  state.awaits_commit = false;
}

H5FD_t* on_open(const char* name, unsigned flags, hid_t access, haddr_t most) {
  H5FD_t* file = driver().base.open(name, flags, access, most);
  if (file == nullptr) return nullptr;
  const herr_t status = for_the_library([&] {
    void* number = nullptr;
    driver().base.get_handle(file, access, &number);
    driver().files[file] = {Descriptor{*static_cast<int*>(number), name},
                            (flags & H5F_ACC_RDWR) != 0};
    return 0;
  });
  if (status < 0) driver().base.close(file);
  return status < 0 ? nullptr : file;
}

herr_t on_close(H5FD_t* file) {
  // A flush has come before, and a close that fails makes the library crash at exit.
  for_the_library([&] {
    commit_file(file, driver().files.at(file));
    return 0;
  });
  driver().files.erase(file);
  return driver().base.close(file);
}

herr_t on_read(H5FD_t* file, H5FD_mem_t kind, hid_t transfer, haddr_t offset, std::size_t count,
               void* bytes) {
  return for_the_library([&] {
    FileState& state = driver().files.at(file);
    // Not at opening, because only now is the file locked against its writer.
    if (!state.was_recovered) {
      state.journal = Journal::find_in(state.descriptor);
      if (state.is_writable) state.journal.apply(state.descriptor);
      state.was_recovered = true;
    }
    const herr_t status = driver().base.read(file, kind, transfer, offset, count, bytes);
    state.journal.overlay(static_cast<int64_t>(offset), bytes, static_cast<int64_t>(count));
    return status;
  });
}

herr_t on_write(H5FD_t* file, H5FD_mem_t kind, hid_t transfer, haddr_t offset, std::size_t count,
                const void* bytes) {
  if (!driver().is_holding) return driver().base.write(file, kind, transfer, offset, count, bytes);
  return for_the_library([&] {
    FileState& state = driver().files.at(file);
    state.journal.add(static_cast<int64_t>(offset), bytes, static_cast<int64_t>(count));
    state.awaits_commit = true;
    return 0;
  });
}

herr_t on_truncate(H5FD_t* file, hid_t transfer, hbool_t closing) {
  if (!driver().is_holding) return driver().base.truncate(file, transfer, closing);
  driver().files.at(file).awaits_commit = true;
  return 0;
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
  Driver& ours = driver();
  if (ours.id >= 0 && H5Iis_valid(ours.id) > 0) return ours.id;
  ours.base = default_driver();
  H5FD_class_t derived = ours.base;
  derived.name = "cusk";
  derived.terminate = nullptr;
  derived.open = on_open;
  derived.close = on_close;
  derived.read = on_read;
  derived.write = on_write;
  derived.truncate = on_truncate;
  ours.id = Check{"cusk's file driver"}(H5FDregister(&derived));
  return ours.id;
}

Transaction::Transaction(const Descriptor& file)
    : descriptor_(file.number), was_holding_(std::exchange(driver().is_holding, true)) {}

Transaction::~Transaction() { driver().is_holding = was_holding_; }

void Transaction::commit() const {
  for (auto& [file, state] : driver().files) {
    if (state.descriptor.number == descriptor_) commit_file(file, state);
  }
}

}  // namespace cusk::detail::hdf5
