#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <cusk/io/bundle.hpp>

#include "hdf5/hdf5_source.hpp"

namespace cusk::detail::hdf5 {

/// The array itself, or the three of a sparse matrix.
std::vector<UntypedArray> arrays_of(const Storable& item);

/// Of all those, before any compression.
std::int64_t bytes_of(const Storable& item);

/// A write whose datasets exist and whose arguments are checked. Only the elements are missing, and
/// any thread may store them.
class WriteJob {
 public:
  static WriteJob create(Hdf5Source& file, const std::string& name, const Storable& item,
                         const io::WriteOptions& options);
  static WriteJob append(Hdf5Source& file, const std::string& name, const Storable& step,
                         const io::WriteOptions& options);
  static WriteJob overwrite(Hdf5Source& file, const std::string& name, const io::Selection& part,
                            const Storable& values);

  const std::string& name() const { return name_; }
  void store() const;

  /// Takes back the new name or the new step, if the file still allows it.
  void undo() noexcept;

  /// Lets go of the datasets and the arrays.
  void release() {
    transfers_.clear();
    change_.reset();
  }

 private:
  struct Transfer {
    Dataset dataset;
    Hyperslab slab;
    UntypedArray source;
  };

  WriteJob(Container& container, std::string name);
  void add_new(const std::string& name, const UntypedArray& array, const io::WriteOptions& options);

  Container* container_;
  std::string name_;
  std::shared_ptr<void> change_;
  std::vector<Transfer> transfers_;
  bool is_new_ = false;
  std::optional<std::int64_t> length_before_;
};

}  // namespace cusk::detail::hdf5
