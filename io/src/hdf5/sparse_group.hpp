#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <cusk/sparse/detail/matrix.hpp>

#include "hdf5/dataset.hpp"

namespace cusk::detail::hdf5 {

/// A group that holds a sparse matrix, as AnnData, 10x Genomics, MATLAB or cusk lay it out.
class SparseGroup {
 public:
  /// None for any other group. Throws FormatError for a version of the layout that is too new.
  static std::optional<SparseGroup> recognize(Container& container, const std::string& name,
                                              hid_t group);

  /// Gives a new group the attributes of cusk's layout.
  static void label(hid_t group, const Shape& shape, const std::string& subject);

  /// Whether a dataset of that name in such a group belongs to the matrix.
  static bool is_part(std::string_view leaf);

  io::Entry entry() const;

  /// What its values and indices count against the size limit.
  double unpacked_bytes() const;
  csr::Matrix read(DType dtype, DType index_type, Device device) const;

  /// As File::read_lines.
  csr::Matrix read_lines(std::int64_t first, std::int64_t count, DType dtype, Device device) const;

 private:
  SparseGroup(Container& container, std::string name)
      : container_(container), name_(std::move(name)) {}
  Dataset part(std::string_view leaf) const;
  bool has(std::string_view leaf) const;
  bool is_matlab() const { return !matlab_class_.empty(); }

  Container& container_;
  std::string name_;
  Shape shape_;
  bool by_columns_ = true;
  std::string matlab_class_;
};

}  // namespace cusk::detail::hdf5
