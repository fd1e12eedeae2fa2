#pragma once

#include <cstdint>
#include <string>

#include <cusk/core/shape.hpp>

namespace cusk::io {

enum class EntryKind {
  array,
  sparse,
  group,
  other,  ///< Text, records, links and whatever else no Array can hold.
};

/// One thing in a file, as its header describes it.
struct Entry {
  std::string name{};  ///< Its path, with no leading slash. Empty if the format has no names.
  EntryKind kind = EntryKind::other;
  Shape shape{};
  std::string dtype{};    ///< NumPy's name, such as "float64"; for `other`, what it is.
  std::int64_t nnz = 0;   ///< The values that a sparse matrix stores, before mirroring or summing.
  std::string storage{};  ///< For people to read, such as "csc" or "chunks (64, 64), gzip".

  bool holds_numbers() const { return kind == EntryKind::array || kind == EntryKind::sparse; }
};

std::string to_string(EntryKind kind);

}  // namespace cusk::io
