#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <string_view>

#include <cusk/io/error.hpp>

#include "text/text_file.hpp"

namespace cusk::detail {

/// A FormatError in parts, for a reader that learns only later where its block began.
struct LineError : io::FormatError {
  LineError(std::string_view file, std::int64_t at, std::string_view what_is_wrong);
  std::int64_t line;
  std::string problem;
};

/// Walks a text file line by line and word by word. Its errors name the file and the line.
/// In each call, `what` says what the word should be, such as "the row".
class Scanner {
 public:
  /// From the file's start, which may be a byte-order mark.
  explicit Scanner(TextFile& file);

  /// Over one block, counting lines from its start.
  Scanner(std::string_view name, std::string_view text) : name_(name), rest_(text) {}

  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;

  /// Moves to the next line that is not blank. Returns false at the end of the file.
  bool next_line();

  /// The same, passing over comments too.
  bool next_data_line();

  std::string_view word(std::string_view what);
  std::int64_t integer(std::string_view what);

  /// Rounded once, to float or double. Accepts a leading plus and Fortran's exponents.
  template <class R>
  R real(std::string_view what);

  /// Two reals, or Fortran's "(1.0,2.0)".
  template <class R>
  std::complex<R> complex();

  // The same for a word that the caller has cut out.
  std::int64_t parse_integer(std::string_view text, std::string_view what) const;
  template <class R>
  R parse_real(std::string_view text, std::string_view what) const;

  /// Fails if the line goes on after `what`, other than with a comment.
  void end_line(std::string_view what);

  std::string_view whole_line() const { return {line_start_, line_.data() + line_.size()}; }
  std::string_view rest_of_line() const { return line_; }
  std::string_view rest_of_block() const { return rest_; }

  std::int64_t line_number() const { return line_number_; }

  [[noreturn]] void fail(std::string_view problem) const {
    throw LineError(name_, line_number_, problem);
  }

 private:
  bool next_block();

  // Takes the next word if it is a plain number, as nearly all are.
  template <class Number>
  bool take_plain(Number& number);

  std::string_view name_;
  TextFile* file_ = nullptr;
  TextFile::Block block_;
  std::string_view rest_;
  std::string_view line_;
  const char* line_start_ = nullptr;
  std::int64_t line_number_ = 0;
  bool is_terminated_ = false;
};

/// Whether Scanner::real would take the word, if it is in range.
bool is_number(std::string_view text);

}  // namespace cusk::detail
