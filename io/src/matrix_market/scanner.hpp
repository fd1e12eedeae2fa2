#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "files/mapped_file.hpp"

namespace cusk::detail {

/// Walks a text file line by line and word by word. Its errors name the file and the line.
/// In each call, `what` says what the word should be, such as "the row".
class Scanner {
 public:
  explicit Scanner(const std::filesystem::path& path);

  /// Moves to the next line that is not blank. Returns false at the end of the file.
  bool next_line();

  /// The same, passing over comments too.
  bool next_data_line();

  std::string_view word(std::string_view what);
  std::int64_t integer(std::string_view what);

  /// Rounded once, to float or double. Accepts a leading plus and Fortran's D exponents.
  template <class R>
  R real(std::string_view what);

  /// Fails if the line goes on after `what`, other than with a comment.
  void end_line(std::string_view what);

  std::string_view rest_of_line() const { return line_; }
  std::size_t bytes_left() const { return rest_.size() + line_.size(); }

  std::int64_t line_number() const { return line_number_; }

  [[noreturn]] void fail(std::string_view problem) const { fail_at(line_number_, problem); }
  [[noreturn]] void fail_at(std::int64_t line, std::string_view problem) const;

 private:
  template <class R>
  R parse_real(std::string_view text, std::string_view what) const;

  std::string name_;
  MappedFile file_;
  std::string_view rest_;
  std::string_view line_;
  std::int64_t line_number_ = 0;
};

/// A word of the file in quotes, shortened and fit for one line of a terminal.
std::string excerpt(std::string_view text);

}  // namespace cusk::detail
