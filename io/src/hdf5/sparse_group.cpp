#include "hdf5/sparse_group.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include <cusk/internal/csr_indices.hpp>
#include <cusk/io/error.hpp>

#include "files/messages.hpp"
#include "formats/source.hpp"
#include "formats/sparse_parts.hpp"
#include "hdf5/attributes.hpp"

namespace cusk::detail::hdf5 {
namespace {

constexpr const char* version_name = "cusk-format-version";
constexpr int64_t version = 1;
constexpr const char* anndata_version = "0.1.0";

void require_known_versions(const Attributes& attributes, bool is_anndata,
                            const std::string& subject) {
  if (const int64_t found = attributes.integer(version_name); found > version) {
    throw io::FormatError(fmt::format(
        "{} has format version {}, and this cusk reads up to {}; a newer cusk is needed", subject,
        found, version));
  }
  const std::string found = is_anndata ? attributes.word("encoding-version") : "";
  if (!found.empty() && !found.starts_with("0.1.")) {
    throw io::FormatError(fmt::format(
        "{} has AnnData's encoding version {}, which is newer than the {} that cusk reads", subject,
        excerpt(found), anndata_version));
  }
}

}  // namespace

std::optional<SparseGroup> SparseGroup::recognize(Container& container, const std::string& name,
                                                  hid_t group) {
  const std::string subject = container.reading(name).subject;
  const Attributes attributes(group, subject);
  const std::string encoding = attributes.word("encoding-type");
  const bool is_anndata = encoding == "csr_matrix" || encoding == "csc_matrix";
  require_known_versions(attributes, is_anndata, subject);
  // That text has no checksum.
  if (!is_anndata && attributes.has(version_name) && attributes.has("encoding-type")) {
    throw io::FormatError(fmt::format("{} is damaged: it is a sparse matrix with the encoding {}",
                                      subject, excerpt(encoding)));
  }
  const std::string old_format = attributes.word("h5sparse_format");

  SparseGroup found(container, name);
  if (is_anndata || old_format == "csr" || old_format == "csc") {
    found.by_columns_ = (is_anndata ? encoding : old_format).starts_with("csc");
    found.shape_ = matrix_shape(
        subject, attributes.numbers(is_anndata ? "shape" : "h5sparse_shape", csr::int64));
  } else if (attributes.has("MATLAB_sparse") && attributes.has("MATLAB_class")) {
    found.matlab_class_ = attributes.word("MATLAB_class");
    const std::array<int64_t, 2> extents{
        attributes.integer("MATLAB_sparse"),
        checked_size(found.part("jc").entry().shape, csr::int64) - 1};
    found.shape_ = matrix_shape(subject, from_host(extents.data(), csr::int64, 2, Device::cpu()));
  } else if (found.has("barcodes") && found.has("shape") && found.has("indptr")) {
    // Nothing but its barcodes says that a group is 10x's, and so by columns.
    found.shape_ =
        matrix_shape(subject, found.part("shape").read({slice(3)}, csr::int64, Device::cpu()));
  } else {
    return std::nullopt;
  }
  return found;
}

void SparseGroup::label(hid_t group, const Shape& shape, const std::string& subject) {
  const Attributes attributes(group, subject);
  attributes.set("encoding-type", {"csr_matrix"}, true);
  attributes.set("encoding-version", {anndata_version}, true);
  attributes.set("shape", from_host(shape.begin(), csr::int64, 2, Device::cpu()));
  attributes.set(version_name, from_host(&version, csr::int64, {}, Device::cpu()));
}

bool SparseGroup::is_part(std::string_view leaf) {
  constexpr std::array<std::string_view, 6> parts{"data", "indices", "indptr", "shape", "ir", "jc"};
  return std::ranges::count(parts, leaf) > 0;
}

bool SparseGroup::has(std::string_view leaf) const {
  return container_.contains(joined(name_, leaf));
}

Dataset SparseGroup::part(std::string_view leaf) const {
  const std::string name = joined(name_, leaf);
  return {container_, name, container_.open(name)};
}

io::Entry SparseGroup::entry() const {
  io::Entry entry{.name = name_,
                  .kind = io::EntryKind::sparse,
                  .shape = shape_,
                  .dtype = "float64",
                  .storage = by_columns_ ? "csc" : "csr"};
  // MATLAB leaves the values out if there are none.
  if (!is_matlab() || has("data")) {
    const io::Entry values = part("data").entry();
    if (values.kind != io::EntryKind::array) entry.kind = io::EntryKind::other;
    entry.dtype = values.dtype;
    entry.nnz = checked_size(values.shape, dtype_of<bool>());
  }
  if (matlab_class_ == "logical") entry.dtype = "bool";
  return entry;
}

double SparseGroup::unpacked_bytes() const {
  double bytes = 0;
  for (const char* leaf : {"data", is_matlab() ? "ir" : "indices"}) {
    if (!has(leaf)) continue;
    const Dataset dataset = part(leaf);
    dataset.require_readable();
    bytes += dataset.unpacked_bytes(Hyperslab::whole(dataset.stored_shape()));
  }
  return bytes;
}

csr::Matrix SparseGroup::read(DType dtype, DType index_type, Device device) const {
  const auto whole = [&](std::string_view leaf, DType type) {
    return is_matlab() && !has(leaf) ? allocate(type, 0, device)
                                     : part(leaf).read({}, type, device);
  };
  return from_compressed(container_.reading(name_).subject,
                         {csr::Pattern{shape_, whole(is_matlab() ? "jc" : "indptr", index_type),
                                       whole(is_matlab() ? "ir" : "indices", index_type)},
                          whole("data", dtype)},
                         by_columns_);
}

csr::Matrix SparseGroup::read_lines(int64_t first, int64_t count, DType dtype,
                                    Device device) const {
  const std::string subject = container_.reading(name_).subject;
  const Shape stored = by_columns_ ? Shape(shape_[1], shape_[0]) : shape_;
  const Dataset offsets = part(is_matlab() ? "jc" : "indptr");
  const int64_t nnz = entry().nnz;
  const auto refuse = [&] {
    throw io::FormatError(
        fmt::format("{} is not a valid sparse matrix: it needs {} offsets that rise from 0 to {}",
                    subject, stored[0] + 1, nnz));
  };
  if (offsets.entry().shape != Shape(stored[0] + 1)) refuse();
  const UntypedArray indptr = offsets.read({slice(first, first + count + 1)}, csr::int64, device);
  const int64_t start = csr::element(indptr, 0);
  const int64_t end = csr::element(indptr, count);
  if (start < 0 || end < start || end > nnz || (first == 0 && start != 0) ||
      (first + count == stored[0] && end != nnz)) {
    refuse();
  }
  csr::copy_indices(indptr, indptr, {}, -start);
  const auto entries = [&](std::string_view leaf, DType type) {
    return start == end ? allocate(type, 0, device)
                        : part(leaf).read({slice(start, end)}, type, device);
  };
  return from_compressed(
      subject,
      {csr::Pattern{
           {count, stored[1]}, indptr, entries(is_matlab() ? "ir" : "indices", csr::int64)},
       entries("data", dtype)},
      false);
}

}  // namespace cusk::detail::hdf5
