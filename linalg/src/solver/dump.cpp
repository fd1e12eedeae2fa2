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
#include <cusk/internal/dispatch.hpp>
#include <cusk/internal/option_settings.hpp>
#include <cusk/internal/trace.hpp>

#include "operator/operator.hpp"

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

template <class T>
std::string banner(std::string_view layout) {
  return fmt::format("%%MatrixMarket matrix {} {} general\n", layout,
                     is_complex<T> ? "complex" : "real");
}

// Widened first, so that a reader in either precision gets the very value.
template <class T>
std::string line_of(T value) {
  const std::complex<double> wide = value;
  return is_complex<T> ? fmt::format("{} {}\n", wide.real(), wide.imag())
                       : fmt::format("{}\n", wide.real());
}

template <class T>
void write_matrix(const fs::path& path, const csr::Matrix& given) {
  const csr::Matrix a = csr::to(given, Device::cpu());
  const csr::PatternView pattern = csr::view_of(a);
  const T* values = Array<const T>(a.data).data();
  write_file(path, [&](std::ostream& file) {
    file << banner<T>("coordinate") << fmt::format("{} {} {}\n", a.rows(), a.columns(), a.nnz());
    for (int64_t row = 0; row < a.rows() && file; ++row) {
      for (int64_t k = pattern.indptr[row]; k < pattern.indptr[row + 1]; ++k) {
        file << fmt::format("{} {} {}", row + 1, pattern.indices[k] + 1, line_of(values[k]));
      }
    }
  });
}

void write_columns(const fs::path& path, const UntypedArray& columns) {
  with_scalar_type(columns.dtype, [&]<class T>(T /*type*/) {
    const std::vector<T> values = Array<const T>(transpose(columns)).to_vector();
    write_file(path, [&](std::ostream& file) {
      const int64_t count = columns.shape.size() == 2 ? columns.shape[1] : 1;
      file << banner<T>("array") << fmt::format("{} {}\n", columns.shape[0], count);
      for (const T value : values) file << line_of(value);
    });
  });
}

template <class T>
fs::path write_system(const Operator<T>& a, const linalg::SolverOptions& options,
                      const DumpedVectors* vectors, std::string outcome) {
  const auto matrix = a.matrix();
  if (a.space().is_spread()) throw ValueError("it is spread over ranks");
  if (!matrix) throw ValueError("its operator is a function");
  fs::path folder = new_subfolder(dump_folder());
  write_matrix<T>(folder / "A.mtx", matrix->entries());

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
  if (std::is_same_v<Real<T>, float>) command += " --single";
  for (const auto& [name, value] : settings_of(options)) {
    if (value != "user") command += fmt::format(" --set {}={}", name, value);
  }

  if (options.M.held.index() != 0) outcome += " Your M is not saved.";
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

template <class T>
void dump_system(const linalg::LinearOperator<T>& a, const linalg::SolverOptions& options,
                 const DumpedVectors* vectors, std::string_view outcome) {
  if (!wants_dump()) return;
  const bool is_last = ++dumps >= most_dumps;
  try {
    const fs::path folder =
        write_system(a.implementation(), options, vectors, std::string(outcome));
    write_message("dump", "the failing system is in " + folder.string());
  } catch (const std::exception& error) {
    write_message("dump", fmt::format("the failing system was not saved: {}", error.what()));
  }
  if (is_last) write_message("dump", fmt::format("that makes {}; no more follow", most_dumps));
}

#define CUSK_INSTANTIATE(T)                                                                 \
  template void dump_system(const linalg::LinearOperator<T>&, const linalg::SolverOptions&, \
                            const DumpedVectors*, std::string_view);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
