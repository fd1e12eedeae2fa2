#include <fmt/core.h>

#include <cusk/distributed/files.hpp>
#include <cusk/internal/dispatch.hpp>
#include <cusk/internal/halo/shipping.hpp>
#include <cusk/io.hpp>

#include "matrix/state.hpp"

namespace cusk::detail::mpi {
namespace {

namespace fs = std::filesystem;
using distributed::LoadOptions;
using distributed::Range;

std::string subject_of(const fs::path& path, const io::Entry& entry) {
  return path.string() + (entry.name.empty() ? "" : ":" + entry.name);
}

io::LoadOptions on_host(const std::string& name, const LoadOptions& options) {
  return {.name = name,
          .device = Device::cpu(),
          .allow_outside = options.allow_outside,
          .allow_huge = options.allow_huge};
}

io::File open(const fs::path& path, const LoadOptions& options) {
  return io::File(path, io::Mode::read,
                  {.allow_outside = options.allow_outside, .allow_huge = options.allow_huge});
}

Range own_range(MPI_Comm communicator, const std::optional<Range>& given, int64_t rows,
                const std::string& subject) {
  const SharedRanks ranks = Communicator::of(communicator);
  const Range own = given.value_or(distributed::even_share(communicator, rows));
  const int64_t first = require_tiling(*ranks, own, "rows");
  if (const int64_t taken = Space{ranks}.allreduce(own.count); taken != rows) {
    throw ShapeError(fmt::format("the ranks take {} rows, but {} has {}", taken, subject, rows));
  }
  return {first, own.count};
}

// The ranks read its columns, and send each entry to the owner of its row.
csr::Matrix rows_from_columns(MPI_Comm communicator, const io::File& file, const io::Entry& entry,
                              Range rows, DType dtype, Device device) {
  const bool is_square = entry.shape[0] == entry.shape[1];
  const Range columns = is_square ? rows : distributed::even_share(communicator, entry.shape[1]);
  const SharedState turned = new_matrix(
      communicator, columns.first,
      file.read_lines(entry.name, columns.first, columns.count, dtype, device), {.columns = rows});
  const LocalRows own = transposed(turned->entries(), columns.first, turned->layout->halo);
  return csr::from_triplets({{rows.count, entry.shape[1]},
                             csr::converted(csr::rows_of(own.entries), csr::int64),
                             own.columns.global(own.entries.indices),
                             own.entries.data});
}

UntypedArray read_part(const fs::path& path, const io::Entry& entry, Slice rows, DType dtype,
                       const LoadOptions& options) {
  const Device device = options.device;
  const auto read = [&]<class T>(T /*type*/) {
    if (entry.kind == io::EntryKind::array && io::format_of(path) == io::Format::hdf5) {
      return open(path, options).read<T>(entry.name, {rows}, device).untyped();
    }
    return io::load<T>(path, on_host(entry.name, options))(rows).to(device).untyped();
  };
  return with_scalar_type(dtype, read);
}

}  // namespace

SharedState load_matrix(MPI_Comm communicator, const fs::path& path, DType dtype,
                        const LoadOptions& options) {
  SharedState state;
  distributed::together(communicator, [&] {
    if (io::format_of(path) != io::Format::hdf5) {
      throw io::FormatError(fmt::format(
          "{0} is not HDF5, so a rank cannot read only its own rows; run cusk convert {0} A.h5",
          path.string()));
    }
    const io::Entry entry = io::info(path, on_host(options.name, options));
    const std::string subject = subject_of(path, entry);
    if (!entry.holds_numbers() || entry.shape.size() != 2) {
      throw ShapeError(fmt::format("{} is not a matrix", subject));
    }
    Communicator::of(communicator)
        ->require_same("the matrix", fmt::format("{} {}", entry.storage, to_string(entry.shape)));
    const auto [first, count] = own_range(communicator, options.rows, entry.shape[0], subject);
    const Device device = options.device;
    const auto rows = [&, own = Range{first, count}] {
      if (entry.kind == io::EntryKind::array) {
        const Slice part = slice(own.first, own.first + own.count);
        return csr::from_dense(read_part(path, entry, part, dtype, options), csr::int64);
      }
      const io::File file = open(path, options);
      return entry.storage == "csr"
                 ? file.read_lines(entry.name, own.first, own.count, dtype, device)
                 : rows_from_columns(communicator, file, entry, own, dtype, device);
    };
    state = new_matrix(communicator, first, rows(), {});
  });
  return state;
}

UntypedArray load_rows(MPI_Comm communicator, const fs::path& path, DType dtype,
                       const LoadOptions& options) {
  UntypedArray own;
  distributed::together(communicator, [&] {
    const io::Entry entry = io::info(path, on_host(options.name, options));
    const std::string subject = subject_of(path, entry);
    if (!entry.holds_numbers() || entry.shape.empty()) {
      throw ShapeError(fmt::format("{} has no rows of numbers", subject));
    }
    const auto [first, count] = own_range(communicator, options.rows, entry.shape[0], subject);
    own = read_part(path, entry, slice(first, first + count), dtype, options);
  });
  return own;
}

}  // namespace cusk::detail::mpi
