#include "hdf5/library.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>

#include <fmt/core.h>
#include <pthread.h>

#include <cusk/core/detail/untyped_array.hpp>
#include <cusk/internal/turn.hpp>
#include <cusk/io/error.hpp>

namespace cusk::detail::hdf5 {
namespace {

std::recursive_mutex& library_mutex() {
  static std::recursive_mutex* mutex = nullptr;
  // A child has none of the other threads, so no fork may come while one of them is in the library.
  [[maybe_unused]] static const int registered = [] {
    mutex = new std::recursive_mutex;
    return pthread_atfork([] { mutex->lock(); }, [] { mutex->unlock(); },
                          [] { std::construct_at(mutex); });
  }();
  return *mutex;
}

std::string innermost_cause() {
  std::string cause = "the HDF5 library gives no cause";
  const auto take_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_first, &cause);
  H5Eclear2(H5E_DEFAULT);
  std::ranges::replace_if(
      cause, [](unsigned char c) { return c < ' '; }, ' ');
  return cause;
}

}  // namespace

Lock::Lock()
    : lock_(library_mutex()), silenced_(H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_) >= 0) {
  if (silenced_) H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Lock::~Lock() {
  if (silenced_) H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
}

std::atomic<int>& Id::current_generation() {
  static std::atomic<int> generation = 0;
  return generation;
}

Id::~Id() {
  if (*this < 0) return;
  const Lock lock;
  H5Idec_ref(id_);
}

void Check::fail() const {
  // Some damage makes the library leak, and then complain at exit unless its printing is off.
  [[maybe_unused]] static const int registered =
      std::atexit([] { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); });
  std::string cause = innermost_cause();
  // The library wraps the system's message in a page of particulars.
  constexpr std::string_view marker = "error message = '";
  const std::size_t start = cause.find(marker);
  if (cause.starts_with("unable to lock file")) {
    throw BusyError(fmt::format("cannot {} {}: another program or thread has it open",
                                writing ? "write" : "read", subject));
  }
  if (start != std::string::npos) {
    cause.erase(0, start + marker.size());
    cause.erase(std::min(cause.find('\''), cause.size()));
  } else if (cause.starts_with("file is already open") || cause.ends_with("is already open")) {
    // The library's own advice, h5clear at once, would cut off a journal.
    cause =
        "it is open in another mode or program; if its writer was killed, first try Mode::append, "
        "and then h5clear -s";
  } else if (cause.starts_with("bad version number") ||
             cause.starts_with("bad superblock version")) {
    throw io::FormatError(
        fmt::format("{} has a newer format than cusk's HDF5 {}.{} can read, or is damaged: {}",
                    subject, H5_VERS_MAJOR, H5_VERS_MINOR, cause));
  } else if (!writing || cause.starts_with("truncated file")) {
    throw io::FormatError(fmt::format("{} is damaged or cannot be read: {}", subject, cause));
  }
  throw io::FileError(fmt::format("cannot {} {}: {}", writing ? "write" : "read", subject, cause));
}

std::array<hsize_t, max_ndim> extents_of(const Shape& shape) {
  std::array<hsize_t, max_ndim> extents{};
  std::ranges::copy(shape, extents.begin());
  return extents;
}

Shape shape_of(const hsize_t* extents, int rank, const std::string& subject) {
  try {
    const Shape shape(std::span(extents, rank));
    checked_size(shape, dtype_of<std::complex<double>>());
    return shape;
  } catch (const Error& error) {
    throw io::FormatError(fmt::format("cannot read {}: {}", subject, error.what()));
  }
}

}  // namespace cusk::detail::hdf5
