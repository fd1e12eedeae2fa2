#pragma once

#include <algorithm>
#include <csignal>
#include <numeric>

#include <sys/resource.h>

#include <cusk/io.hpp>

#include "support/files.hpp"
#include "support/matrices.hpp"

namespace support {

/// `first`, `first + 1` and so on, in row-major order.
inline cusk::Array<double> counting(const cusk::Shape& shape, double first = 0) {
  std::vector<double> values(std::accumulate(shape.begin(), shape.end(), 1, std::multiplies()));
  std::iota(values.begin(), values.end(), first);
  return cusk::asarray(values).reshape(shape);
}

inline testing::AssertionResult same_array(const cusk::Array<double>& actual,
                                           const cusk::Array<double>& expected) {
  if (actual.shape() == expected.shape() && actual.to_vector() == expected.to_vector()) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << to_string(actual.shape()) << ' ' << actual << "\nis not "
                                     << to_string(expected.shape()) << ' ' << expected;
}

inline std::vector<std::string> names_of(const std::vector<cusk::io::Entry>& entries) {
  std::vector<std::string> names(entries.size());
  std::ranges::transform(entries, names.begin(), &cusk::io::Entry::name);
  return names;
}

inline std::ptrdiff_t files_in(const ScratchFolder& folder) {
  return std::distance(std::filesystem::directory_iterator(folder.path()), {});
}

/// While it lives, no file can grow past `bytes`.
class FullDisk {
 public:
  explicit FullDisk(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;

 private:
  void (*handler_)(int);
  rlimit before_{};
};

}  // namespace support
