// io's writer would bring HDF5 into every program that solves, so this has a plain one of its own.

#include "solver/dump.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>

#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/operator.hpp>
#include <cusk/internal/option_settings.hpp>
#include <cusk/internal/trace.hpp>

#include "base/scalars.hpp"
#include "solver/hint_values.hpp"

namespace cusk::detail {
namespace {

namespace fs = std::filesystem;

// A time loop that ignores its failures would otherwise fill the disk.
constexpr int most_dumps = 10;
std::atomic<int> dumps = 0;

std::string_view dump_folder() {
  const char* folder = std::getenv("CUSK_DUMP");
  return folder != nullptr ? folder : "";
}

// Processes may share the folder.
fs::path new_subfolder(const fs::path& folder) {
  fs::create_directories(folder);
  for (int number = 1;; ++number) {
    fs::path path = folder / fmt::format("system-{}", number);
    if (!fs::exists(path) && fs::create_directory(path)) return path;
  }
}

template <class Write>
void write_file(const fs::path& path, const Write& write) {
  std::ofstream file(path);
  write(file);
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), path.string());
}

std::string banner(std::string_view layout, DType dtype) {
  return fmt::format("%%MatrixMarket matrix {} {} general\n", layout,
                     is_complex_type(dtype) ? "complex" : "real");
}

// In double precision, so that a reader in either precision gets the very value.
class ValueLines {
 public:
  explicit ValueLines(const UntypedArray& values)
      : parts_(is_complex_type(values.dtype) ? 2 : 1), numbers_(parts_ * values.size()) {
    const UntypedArray wide =
        values.dtype == csr::int32
            ? as_points(values).values
            : csr::converted_values(
                  values, parts_ == 2 ? dtype_of<std::complex<double>>() : dtype_of<double>());
    to_host(wide, numbers_.data());
  }

  std::string operator[](int64_t k) const {
    return parts_ == 2 ? fmt::format("{} {}\n", numbers_[2 * k], numbers_[2 * k + 1])
                       : fmt::format("{}\n", numbers_[k]);
  }

 private:
  int parts_;
  std::vector<double> numbers_;
};

void write_matrix(const fs::path& path, const csr::Matrix& given) {
  const csr::Matrix a = csr::to(given, Device::cpu());
  const csr::PatternView pattern = csr::view_of(a);
  const ValueLines values(a.data);
  write_file(path, [&](std::ostream& file) {
    file << banner("coordinate", a.data.dtype)
         << fmt::format("{} {} {}\n", a.rows(), a.columns(), a.nnz());
    for (int64_t row = 0; row < a.rows() && file; ++row) {
      for (int64_t k = pattern.indptr[row]; k < pattern.indptr[row + 1]; ++k) {
        file << fmt::format("{} {} {}", row + 1, pattern.indices[k] + 1, values[k]);
      }
    }
  });
}

void write_columns(const fs::path& path, const UntypedArray& columns) {
  const ValueLines values(copy(transpose(columns), Device::cpu()));
  write_file(path, [&](std::ostream& file) {
    const int64_t count = columns.shape.size() == 2 ? columns.shape[1] : 1;
    file << banner("array", columns.dtype) << fmt::format("{} {}\n", columns.shape[0], count);
    for (int64_t k = 0; k < columns.size(); ++k) file << values[k];
  });
}

fs::path write_system(const Operator& a, const linalg::SolverOptions& options,
                      const DumpedVectors* vectors, std::string outcome) {
  const auto matrix = a.matrix();
  if (a.space().is_distributed()) throw ValueError("it is distributed over ranks");
  if (!matrix) throw ValueError("its operator is a function");
  fs::path folder = new_subfolder(dump_folder());
  write_matrix(folder / "A.mtx", matrix->entries());

  std::string command = R"(cusk solve "$here/A.mtx")";
  const auto add_file = [&](std::string_view flag, const UntypedArray& columns) {
    write_columns(folder / fmt::format("{}.mtx", flag), columns);
    command += fmt::format(R"( --{0} "$here/{0}.mtx")", flag);
  };
  if (vectors != nullptr) {
    add_file("rhs", vectors->b);
    add_file("guess", vectors->guess);
  }
  if (const auto& given = options.null_space.untyped()) add_file("null-space", *given);
  if (const auto& given = options.near_null_space.untyped()) {
    add_file("near-null-space", *given);
  } else if (!options.near_null_space.empty()) {
    add_file("near-null-space", ones<double>(a.shape()[0], Device::cpu()).untyped());
  }
  for (const auto& [name, hint] : options.hints) {
    const fs::path path = folder / fmt::format("{}.mtx", name);
    const auto& array = hint.array();
    array ? write_columns(path, *array) : write_matrix(path, hint.matrix()->matrix()->entries());
    command += fmt::format(R"( --hint {0}="$here/{0}.mtx")", name);
  }
  if (is_single_precision(a.dtype())) command += " --single";
  for (const auto& [name, value] : settings_of(options)) {
    if (value != "user") command += fmt::format(" --set {}={}", name, value);
  }

  if (options.M.held) outcome += " Your M is not saved.";
  std::replace(outcome.begin(), outcome.end(), '\n', ' ');
  // Last, so that it vouches for the rest.
  write_file(folder / "replay.sh", [&](std::ostream& file) {
    file << fmt::format("#!/bin/sh\n# On {}: {}\nhere=$(dirname \"$0\")\n{} \"$@\"\n",
                        to_string(a.device()), outcome, command);
  });
  fs::permissions(folder / "replay.sh", fs::perms::owner_exec, fs::perm_options::add);
  return folder;
}

}  // namespace

bool wants_dump() { return !dump_folder().empty() && dumps < most_dumps; }

void dump_system(const Operator& a, const linalg::SolverOptions& options,
                 const DumpedVectors* vectors, std::string_view outcome) {
  if (!wants_dump()) return;
  const bool is_last = ++dumps >= most_dumps;
  try {
    const fs::path folder = write_system(a, options, vectors, std::string(outcome));
    write_message("dump", "the failing system is in " + folder.string());
  } catch (const std::exception& error) {
    write_message("dump", fmt::format("the failing system was not saved: {}", error.what()));
  }
  if (is_last) write_message("dump", fmt::format("that makes {}; no more follow", most_dumps));
}

}  // namespace cusk::detail
