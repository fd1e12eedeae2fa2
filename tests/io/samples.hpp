#pragma once

#include <algorithm>
#include <csignal>
#include <numeric>

#include <sys/resource.h>

#include <cusk/io.hpp>

#include "support/files.hpp"
#include "support/matrices.hpp"

namespace support {

using cusk::io::File;
using cusk::io::FileError;
using cusk::io::FormatError;
using cusk::io::Mode;
using Names = std::vector<std::string>;
namespace fs = std::filesystem;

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

inline Names names_of(const std::vector<cusk::io::Entry>& entries) {
  Names names(entries.size());
  std::ranges::transform(entries, names.begin(), &cusk::io::Entry::name);
  return names;
}

/// Each case is a text, and a part of the message with which `read(text)` must refuse it.
using Cases = std::vector<std::pair<std::string, std::string>>;

template <class Read>
void expect_refusals(const Cases& cases, const Read& read) {
  for (const auto& bad : cases) EXPECT_ERROR(FormatError, bad.second, read(bad.first)) << bad.first;
}

inline std::ptrdiff_t files_in(const ScratchFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), {});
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
