#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "text/scanner.hpp"

namespace cusk::detail::table {

/// What the comments of Octave's `save` say about the variable that follows them.
struct OctaveVariable {
  std::string name;
  bool is_sparse = false;
  bool is_complex = false;
  std::optional<std::int64_t> rows{}, columns{}, nnz{};
};

/// The lines of a table that are neither blank nor comments.
class Lines {
 public:
  Lines(const std::filesystem::path& path, bool allow_huge);

  /// Returns false at the end of the file. Throws FormatError at a second variable of Octave.
  bool next();

  /// With its indentation, but without a comment at its end.
  std::string_view text() const { return text_; }
  const Scanner& scanner() const { return scanner_; }
  const TextFile& file() const { return file_; }
  const std::optional<OctaveVariable>& octave() const { return octave_; }

  bool has_labels = false;     ///< A row's label may start with # or %.
  bool among_numbers = false;  ///< A row has been read, so "#BRAK" is a spreadsheet's error.

 private:
  bool is_comment(std::string_view line) const;
  void note_octave(std::string_view comment);

  TextFile file_;
  Scanner scanner_;
  std::string_view text_;
  std::optional<std::string> announced_;  // By "# name:", on the line before.
  std::optional<OctaveVariable> octave_;
  bool in_octave_header_ = false;
};

}  // namespace cusk::detail::table
