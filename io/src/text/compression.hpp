#pragma once

// gzip and bzip2 around a text file.

#include <cstddef>
#include <memory>
#include <string_view>

#include "files/descriptor.hpp"

namespace cusk::detail {

class Inflater {
 public:
  /// Null for a file that is not compressed.
  static std::unique_ptr<Inflater> of(const InputFile& file);
  virtual ~Inflater() = default;

  /// Gives up to `count` bytes, and none at the end. Throws FormatError for damage.
  virtual std::size_t read(char* bytes, std::size_t count) = 0;
};

class Deflater {
 public:
  /// For a name that ends in .gz or .bz2; otherwise null.
  static std::unique_ptr<Deflater> of(const Descriptor& file);
  virtual ~Deflater() = default;

  virtual void write(std::string_view bytes) = 0;
  virtual void finish() = 0;
};

}  // namespace cusk::detail
