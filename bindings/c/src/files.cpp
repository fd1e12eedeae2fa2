#include <algorithm>

#include <cusk/internal/csr_indices.hpp>
#include <cusk/io/load_save.hpp>

#include "matrix.hpp"

using namespace cusk;
using namespace cusk::detail::c;

namespace {

std::string name_or_none(const char* name) { return name != nullptr ? name : ""; }

// Loading says best what an entry without numbers is.
io::Entry numbers_in(const char* path, const char* name) {
  io::Entry entry = io::info(not_null(path, "path"), name_or_none(name));
  if (!entry.holds_numbers()) io::load(path, {.name = "/" + entry.name, .device = Device::cpu()});
  return entry;
}

std::int64_t vector_size(const char* path, const char* name) {
  const Shape shape = numbers_in(path, name).shape;
  if (std::ranges::count(shape, 1) < shape.size() - 1) {
    throw ShapeError(
        fmt::format("{} has shape {}, but a vector is one row or column", path, to_string(shape)));
  }
  return detail::checked_size(shape, detail::dtype_of<bool>());
}

detail::DType index_type_for(const io::Entry& entry) {
  if (entry.shape.size() != 2) return detail::csr::int32;
  // A symmetric file's entries count twice.
  const double entries =
      entry.kind == io::EntryKind::sparse
          ? 2 * static_cast<double>(entry.nnz)
          : static_cast<double>(entry.shape[0]) * static_cast<double>(entry.shape[1]);
  return entries > INT32_MAX ? detail::csr::int64
                             : detail::csr::index_type_for(std::ranges::max(entry.shape));
}

}  // namespace

cusk_status cusk_matrix_read(cusk_matrix* matrix, const char* path, const char* name,
                             cusk_type type) {
  return guarded(__func__, [&] {
    *not_null(matrix, "matrix") = nullptr;
    const detail::DType dtype = dtype_from(type, "the matrix");
    require_scalars(dtype, "the matrix");
    const detail::DType index_type = index_type_for(numbers_in(path, name));
    *matrix = matrices().add(std::make_shared<Matrix>(
        detail::load_matrix(path, dtype, index_type, {.name = name_or_none(name)})));
  });
}

cusk_status cusk_matrix_write(cusk_matrix matrix, const char* path, const char* name) {
  return guarded(__func__, [&] {
    const auto a = matrices().at(matrix);
    if (a->space().is_distributed()) throw ValueError("a matrix across ranks cannot be written");
    io::save(not_null(path, "path"), detail::Storable(a->entries()), {.name = name_or_none(name)});
  });
}

cusk_status cusk_vector_read_size(int64_t* size, const char* path, const char* name) {
  return guarded(__func__, [&] { *not_null(size, "size") = vector_size(path, name); });
}

cusk_status cusk_vector_read(cusk_array vector, const char* path, const char* name) {
  return guarded(__func__, [&] {
    const Lent target = lend("vector", vector, Device::current());
    target.require_size(vector_size(path, name), "as many as the file holds");
    // Through a copy, so that a damaged file leaves the vector as it was.
    const detail::UntypedArray loaded =
        detail::load_array(path, target.array.dtype,
                           {.name = name_or_none(name), .device = target.array.buffer.device()});
    detail::assign(target.array, detail::reshape(loaded, vector.size));
  });
}

cusk_status cusk_vector_write(cusk_array vector, const char* path, const char* name) {
  return guarded(__func__, [&] {
    io::save(not_null(path, "path"),
             detail::Storable(lend("vector", vector, Device::current()).array),
             {.name = name_or_none(name)});
  });
}
