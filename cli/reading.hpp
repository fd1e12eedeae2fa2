#pragma once

#include <string>
#include <vector>

#include <cusk/io/load_save.hpp>

#include "location.hpp"

namespace cli {

/// The flags that say how files are read.
struct ReadArguments {
  /// What a flag holds when it names no file, and so is for all.
  static constexpr const char* all_files = "true";

  // Each of these flags holds the files that it was given for.
  std::vector<std::string> header, no_header, decimal_comma, decimal_point;

  bool triplets = false;
  bool dense = false;
  int index_base = 1;
  bool allow_outside = false;
  bool allow_huge = false;

  cusk::io::LoadOptions options_for(const Location& location) const;

  /// Without the flags that are for matrices alone.
  ReadArguments for_vectors() const;
};

}  // namespace cli
