#pragma once

// The terms on which cusk calls the HDF5 library.

#include <array>
#include <atomic>
#include <mutex>
#include <string>
#include <utility>

#include <hdf5.h>

#include <cusk/core/shape.hpp>

namespace cusk::detail::hdf5 {

/// Held around every call, since most builds are not thread-safe. It also keeps the library from
/// printing its errors, without changing that for the rest of the program. It may nest.
class Lock {
 public:
  Lock();
  ~Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
  bool silenced_;
};

/// Owns an identifier of any kind.
class Id {
 public:
  Id() = default;
  explicit Id(hid_t id) : id_(id) {}
  ~Id();
  Id(Id&& other) noexcept : id_(other.release()) {}
  Id& operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    std::swap(generation_, other.generation_);
    return *this;
  }

  operator hid_t() const { return generation_ == current_generation() ? id_ : H5I_INVALID_HID; }
  hid_t release() {
    const hid_t id = *this;
    id_ = H5I_INVALID_HID;
    return id;
  }

  /// For when the library has been closed, and with it all identifiers.
  static void invalidate_all() { ++current_generation(); }

 private:
  static std::atomic<int>& current_generation();

  hid_t id_ = H5I_INVALID_HID;
  int generation_ = current_generation();
};

/// Turns a negative result into an error with the library's innermost cause.
struct Check {
  std::string subject;
  bool writing = false;

  template <class Result>
  Result operator()(Result result) const {
    if (static_cast<long long>(result) < 0) fail();
    return result;
  }
  Id own(hid_t id) const { return Id((*this)(id)); }

  [[noreturn]] void fail() const;
};

/// A shape as the library takes it.
std::array<hsize_t, max_ndim> extents_of(const Shape& shape);

/// The inverse. Throws FormatError if an array cannot have that many elements.
Shape shape_of(const hsize_t* extents, int rank, const std::string& subject);

}  // namespace cusk::detail::hdf5
