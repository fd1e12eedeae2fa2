#pragma once

// Attributes on their way from one file to another.

#include <optional>
#include <string>
#include <vector>

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail::hdf5 {

class Container;
class Hdf5Source;

struct CopiedAttribute {
  std::string object;  ///< Its name in the new file.
  std::string name;
  std::optional<UntypedArray> numbers{};
  std::vector<std::string> texts{};
  bool is_scalar = false;
};

struct AttributeCopy {
  std::vector<CopiedAttribute> attributes;
  std::vector<std::string> skipped;  ///< As OBJECT@NAME: those that are neither numbers nor text.
};

/// Of the entry `from` and all below it, for a copy that is named `to`. Attributes that describe a
/// layout which the copy does not have, such as MATLAB's, are left out.
AttributeCopy read_attributes(const Hdf5Source& source, const std::string& from,
                              const std::string& to);

/// Passes over those of objects that the file lacks, such as empty groups.
void write_attributes(Container& container, const std::vector<CopiedAttribute>& attributes);

}  // namespace cusk::detail::hdf5
