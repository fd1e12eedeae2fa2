#pragma once

#include "formats/source.hpp"
#include "hdf5/dataset.hpp"

namespace cusk::detail::hdf5 {

/// The entries of an HDF5 file.
class Hdf5Source final : public Source {
 public:
  Hdf5Source(const std::filesystem::path& path, io::Mode mode, const io::OpenOptions& options)
      : Source(path, Container::is_unlimited(mode, options)), container_(path, mode, options) {}

  Container& container() const { return container_; }

  /// Throws FormatError unless it is an array that can be read.
  Dataset dataset(const std::string& name) const;

  /// Throws FormatError unless it is a dataset of text.
  std::vector<std::string> strings(const std::string& name) const;

  std::vector<io::Entry> list(const std::string& group) const override;
  io::Entry find(const std::string& name) const override;

 protected:
  double unpacked_bytes(const io::Entry& entry) const override;
  UntypedArray read_dense(const io::Entry& entry, DType dtype, Device device) const override;
  csr::Matrix read_sparse(const io::Entry& entry, DType dtype, DType index_type,
                          Device device) const override;

 private:
  // One bad entry does not hide the others. The library lists a group under its first name only.
  io::Entry listed(const std::string& name, bool has_listed_members) const;

  mutable Container container_;  // A dataset that is opened to be read could also write.
};

}  // namespace cusk::detail::hdf5
