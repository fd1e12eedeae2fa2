#include "formats/source.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include <cusk/internal/csr_indices.hpp>
#include <cusk/io/error.hpp>

#include "files/messages.hpp"
#include "transfer/conversion.hpp"

namespace cusk {

std::string io::to_string(EntryKind kind) {
  constexpr std::array names{"array", "sparse", "group", "other"};
  return names.at(static_cast<std::size_t>(kind));
}

namespace detail {
namespace {

using io::Entry;
using io::EntryKind;

std::vector<std::string> names_of(const std::vector<Entry>& entries) {
  std::vector<std::string> names;
  for (const Entry& entry : entries) {
    if (!entry.name.empty()) names.push_back(entry.name);
  }
  return names;
}

// Wide enough for a symmetric file's mirror images too.
DType index_type_of(const Entry& entry) {
  const bool is_large = std::ranges::max(entry.shape) > INT32_MAX || entry.nnz > INT32_MAX / 2;
  return is_large ? csr::int64 : csr::int32;
}

// A matrix has an offset for each row, whether or not the file has entries for it.
double offset_bytes(const Entry& entry) {
  return static_cast<double>(entry.shape[0]) * sizeof(std::int64_t);
}

}  // namespace

std::string normal_name(std::string_view name) {
  if (name.find('\0') != std::string_view::npos) {
    throw ValueError(fmt::format("the name {} has a zero byte", quote(name)));
  }
  std::string normal;
  for (std::string_view rest = name; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find('/'));
    rest.remove_prefix(std::min(rest.size(), part.size() + 1));
    if (part != ".") normal = joined(normal, part);
  }
  if (std::ranges::count(normal, '/') >= deepest_nesting) {
    throw ValueError(fmt::format("{} is nested deeper than the limit of {} levels", quote(name),
                                 deepest_nesting));
  }
  return normal;
}

std::string joined(std::string_view group, std::string_view name) {
  return fmt::format("{}{}{}", group, group.empty() || name.empty() ? "" : "/", name);
}

std::string parent_of(const std::string& name) {
  const std::size_t slash = name.rfind('/');
  return slash == std::string::npos ? "" : name.substr(0, slash);
}

std::string subject_of(std::string_view file, std::string_view name) {
  const std::string quoted = quote(name);
  return name.empty() ? std::string(file)
                      : fmt::format("{}:{}", file, quoted.substr(1, quoted.size() - 2));
}

void throw_not_found(std::string_view file, std::string_view name,
                     const std::vector<std::string>& present) {
  throw io::NotFoundError(fmt::format("{} has no {}; it holds {}", file, quote(name),
                                      present.empty() ? "nothing with a name" : listing(present)));
}

std::string Source::subject(std::string_view name) const { return subject_of(file_, name); }

Entry Source::find(const std::string& name) const {
  const std::vector<Entry> entries = list("");
  const auto found = std::ranges::find(entries, name, &Entry::name);
  if (found != entries.end()) return *found;
  if (name.empty() || !list(name).empty()) return {.name = name, .kind = EntryKind::group};
  throw_not_found(file_, name, names_of(entries));
}

Entry Source::choose(std::string_view name) const {
  if (!name.empty()) return find(normal_name(name));
  const std::vector<Entry> all = list("");
  std::vector<Entry> candidates;
  std::ranges::copy_if(all, std::back_inserter(candidates), &Entry::holds_numbers);
  const auto bad = std::ranges::find(all, unreadable, &Entry::dtype);
  // The arrays of a damaged matrix are no choice.
  const auto is_apart = [&](const Entry& entry) { return parent_of(entry.name) != bad->name; };
  if (bad != all.end() && std::ranges::count_if(candidates, is_apart) < 2) {
    throw io::FormatError(bad->storage);
  }
  if (candidates.size() == 1) return candidates[0];
  // SciPy's matrix at the top of an archive has no name to ask for.
  const auto unnamed = std::ranges::find(candidates, "", &Entry::name);
  if (unnamed != candidates.end()) return *unnamed;
  if (all.size() == 1) return all[0];
  if (candidates.empty()) {
    throw io::NotFoundError(
        fmt::format("{} has no array or matrix; it holds {}", file_, listing(names_of(all))));
  }
  throw io::NotFoundError(fmt::format("{} holds several arrays, so one must be named: {}", file_,
                                      listing(names_of(candidates))));
}

void Source::require_numbers(const Entry& entry) const {
  if (entry.kind == EntryKind::group) {
    throw io::FormatError(fmt::format("{} is a group, not an array; it holds {}",
                                      subject(entry.name), listing(names_of(list(entry.name)))));
  }
  if (entry.kind == EntryKind::other) {
    throw io::FormatError(
        fmt::format("{} cannot be read as an array: it is {}", subject(entry.name), entry.dtype));
  }
}

csr::Matrix Source::read_sparse(const Entry& entry, DType /*dtype*/, DType /*index_type*/,
                                Device /*device*/) const {
  throw io::FormatError(fmt::format("{} is not a sparse matrix", subject(entry.name)));
}

double Source::unpacked_bytes(const Entry& entry) const {
  if (entry.kind == EntryKind::sparse) return offset_bytes(entry);
  return elements_of(entry.shape) * dtype_named(entry.dtype).bytes;
}

void Source::require_modest_rows(const Entry& entry) const {
  limit_.require(offset_bytes(entry),
                 fmt::format("{}, with its {} rows,", subject(entry.name), entry.shape[0]));
}

UntypedArray Source::array(const Entry& entry, DType dtype, Device device) const {
  require_numbers(entry);
  if (entry.kind == EntryKind::array) return read_dense(entry, dtype, device);
  const bool is_scalar = scalar_type_for(dtype) == dtype;
  const DType values = is_scalar ? dtype : scalar_type_for(dtype_named(entry.dtype));
  limit_.require_dense(entry.shape, entry.nnz, values.bytes, subject(entry.name));
  const UntypedArray dense =
      csr::to_dense(read_sparse(entry, values, index_type_of(entry), device));
  return converted_exactly(dense, dtype, subject(entry.name));
}

csr::Matrix Source::matrix(const Entry& entry, DType dtype, DType index_type, Device device) const {
  require_numbers(entry);
  if (entry.shape.size() != 2) {
    throw ShapeError(fmt::format("{} has shape {}, which is not that of a matrix",
                                 subject(entry.name), to_string(entry.shape)));
  }
  if (index_type == csr::int32 &&
      (std::ranges::max(entry.shape) > INT32_MAX || entry.nnz > INT32_MAX)) {
    throw io::FormatError(
        fmt::format("{} has shape {} and {} entries, which do not fit 32-bit indices; use int64_t",
                    subject(entry.name), to_string(entry.shape), entry.nnz));
  }
  require_unambiguous(entry);
  require_modest_rows(entry);
  if (entry.kind == EntryKind::sparse) return read_sparse(entry, dtype, index_type, device);
  // With its indices, and the vectors of its length that any use of a matrix needs.
  constexpr double growth = 8;
  limit_.require(unpacked_bytes(entry), subject(entry.name) + ", as a matrix,", growth);
  return csr::from_dense(read_dense(entry, dtype, device), index_type);
}

io::Bundle Source::read_all(std::string_view name, Device device) const {
  const Entry top = find(normal_name(name));
  if (top.kind != EntryKind::group) require_numbers(top);
  const bool is_group = top.kind == EntryKind::group || top.name.empty();
  const std::size_t prefix =
      is_group ? top.name.size() + (top.name.empty() ? 0 : 1) : top.name.rfind('/') + 1;
  const std::vector<Entry> entries = is_group ? list(top.name) : std::vector{top};
  double bytes = 0;
  for (const Entry& entry : entries) {
    if (entry.dtype == unreadable) throw io::FormatError(entry.storage);
    if (entry.holds_numbers() && entries.size() > 1) bytes += unpacked_bytes(entry);
  }
  limit_.require(bytes, "all of " + subject(top.name));
  io::Bundle bundle;
  for (const Entry& entry : entries) {
    if (!entry.holds_numbers()) continue;
    require_unambiguous(entry);
    const DType dtype = dtype_named(entry.dtype);
    std::string key = entry.name.size() > prefix ? entry.name.substr(prefix) : "data";
    if (entry.kind == EntryKind::array) {
      bundle.add(std::move(key), Storable(read_dense(entry, dtype, device)));
    } else {
      require_modest_rows(entry);
      bundle.add(std::move(key), Storable(read_sparse(entry, scalar_type_for(dtype),
                                                      index_type_of(entry), device)));
    }
  }
  return bundle;
}

}  // namespace detail
}  // namespace cusk
