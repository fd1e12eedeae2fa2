#pragma once

#include <cstdint>
#include <string>

#include "files/descriptor.hpp"

namespace cusk::detail {

/// Writes to a file that must happen all or not at all. While they are made, a copy lies at the
/// file's end, in the format that docs/hdf5.md gives.
class Journal {
 public:
  /// What an interrupted commit has left, if anything.
  static Journal find_in(const Descriptor& file);

  bool empty() const { return records_.empty(); }
  void add(std::int64_t offset, const void* bytes, std::int64_t count);

  /// Changes bytes that were read from the file into what they will be.
  void overlay(std::int64_t offset, void* bytes, std::int64_t count) const;

  /// Stores the copy past `end` and the writes, and then applies it. The caller cuts it off again.
  void commit(const Descriptor& file, std::int64_t end);

  /// Makes the writes, syncs, and forgets them.
  void apply(const Descriptor& file);

 private:
  template <class Visit>
  bool for_each_record(std::int64_t end, const Visit& visit) const;

  std::string records_;
};

}  // namespace cusk::detail
