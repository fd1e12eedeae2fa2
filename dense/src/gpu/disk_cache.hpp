#pragma once

#include <functional>
#include <string>
#include <vector>

namespace cusk::detail::dense {

struct Binary {
  std::string image;
  std::vector<std::string> names;  ///< Mangled.
};

/// Reads the entry for `key`, or else compiles and tries to write it. Trouble with the disk is
/// never an error.
Binary cached_on_disk(const std::string& key, bool use_disk,
                      const std::function<Binary()>& compile);

}  // namespace cusk::detail::dense
