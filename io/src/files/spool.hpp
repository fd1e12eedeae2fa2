#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "files/descriptor.hpp"

namespace cusk::detail {

/// Scratch bytes of any length: the first 16 MiB in memory, and the rest in a file with no name,
/// which a kill cannot leave behind.
class Spool {
 public:
  /// That file will be on the disk of `neighbour`. Errors call it `name`.
  Spool(std::filesystem::path neighbour, std::string name);
  ~Spool() { clear(); }
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;

  std::int64_t size() const { return size_; }

  /// Adds bytes that the caller must write, and returns the position of the first.
  std::int64_t grow(std::int64_t count);

  void read_at(std::int64_t position, char* bytes, std::int64_t count) const;
  void write_at(std::int64_t position, const char* bytes, std::int64_t count);
  void clear();

 private:
  std::filesystem::path neighbour_;
  std::vector<char> memory_;
  Descriptor file_;
  std::int64_t size_ = 0;
};

}  // namespace cusk::detail
