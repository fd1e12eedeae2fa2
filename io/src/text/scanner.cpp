#include "text/scanner.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "files/messages.hpp"
#include "text/cells.hpp"

namespace cusk::detail {
namespace {

constexpr auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
constexpr auto is_line_end = [](char c) { return c == '\n' || c == '\r'; };

// Cuts off and returns the text before the first character for which `stop` holds.
template <class Stop>
std::string_view take_until(std::string_view& text, const Stop& stop) {
  const std::string_view head =
      text.substr(0, std::find_if(text.begin(), text.end(), stop) - text.begin());
  text.remove_prefix(head.size());
  return head;
}

// Two of memchr's searches are faster than one loop. Their window keeps a file with no line feeds
// from being searched again for each line.
std::string_view take_line(std::string_view& text) {
  const std::string_view window = text.substr(0, 128);
  const std::size_t feed = window.find('\n');
  if (feed == std::string_view::npos) return take_until(text, is_line_end);
  const std::string_view line = window.substr(0, std::min(feed, window.substr(0, feed).find('\r')));
  text.remove_prefix(line.size());
  return line;
}

void skip_blanks(std::string_view& text) {
  while (!text.empty() && is_blank(text[0])) text.remove_prefix(1);
}

template <class Number>
std::errc parse_all(std::string_view text, Number& number) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  return end == last ? error : std::errc::invalid_argument;
}

std::string with_plain_exponent(std::string_view text) {
  std::string plain(text);
  std::ranges::replace_if(
      plain, [](char c) { return c == 'd' || c == 'D'; }, 'e');
  // Fortran drops the letter to make room for a third digit: 1.5-120.
  const std::size_t sign = plain.find_last_of("+-");
  if (sign != std::string::npos && sign + 4 == plain.size() && plain.find('.') < sign &&
      plain.find_first_of("eE") == std::string::npos) {
    plain.insert(sign, "e");
  }
  return plain;
}

std::string_view advice_for(std::string_view text) {
  if (table::is_name(text)) return "";
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte >= 0x80; })) {
    return "; write it in ASCII, with no typographic minus, and no space between thousands";
  }
  if (!table::contains(text, ",")) return "";
  return "; use a decimal point, no separator between thousands, and blanks between numbers";
}

}  // namespace

LineError::LineError(std::string_view file, std::int64_t at, std::string_view what_is_wrong)
    : FormatError(
          fmt::format("{}, line {}: {}", file, std::max<std::int64_t>(at, 1), what_is_wrong)),
      line(at),
      problem(what_is_wrong) {}

bool is_number(std::string_view text) {
  double value = 0;
  return parse_all(with_plain_exponent(text), value) != std::errc::invalid_argument;
}

Scanner::Scanner(TextFile& file) : name_(file.name()), file_(&file) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  next_block();
  if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
}

bool Scanner::next_block() {
  if (file_ == nullptr || !file_->claim(block_)) return false;
  file_->load(block_);
  rest_ = block_.text;
  return true;
}

bool Scanner::next_line() {
  line_ = {};
  while (line_.empty() && (!rest_.empty() || next_block())) {
    line_start_ = rest_.data();
    line_ = take_line(rest_);
    is_terminated_ = !rest_.empty();
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
    ++line_number_;
    skip_blanks(line_);
  }
  return !line_.empty();
}

bool Scanner::next_data_line() {
  while (next_line()) {
    if (!line_.starts_with('%')) return true;
  }
  return false;
}

std::string_view Scanner::word(std::string_view what) {
  if (line_.empty()) {
    fail(fmt::format("{} is missing{}", what, is_terminated_ ? "" : "; the file may be truncated"));
  }
  const std::string_view text = take_until(line_, is_blank);
  skip_blanks(line_);
  return text;
}

// Inlined, from_chars knows that its base is ten.
template <class Number>
[[gnu::flatten]] bool Scanner::take_plain(Number& number) {
  const char* last = line_.data() + line_.size();
  const auto [end, error] = std::from_chars(line_.data(), last, number);
  if (error != std::errc() || (end != last && !is_blank(*end))) return false;
  line_.remove_prefix(end - line_.data());
  skip_blanks(line_);
  return true;
}

std::int64_t Scanner::integer(std::string_view what) {
  std::int64_t value = 0;
  return take_plain(value) ? value : parse_integer(word(what), what);
}

std::int64_t Scanner::parse_integer(std::string_view text, std::string_view what) const {
  std::int64_t value = 0;
  if (parse_all(text, value) == std::errc()) return value;
  // Tables saved from a floating-point array write 3 as 3.000e+00.
  const auto number = parse_real<double>(text, what);
  if (number != std::trunc(number)) {
    fail(fmt::format("{} must be an integer, not {}", what, excerpt(text)));
  }
  if (std::abs(number) >= 0x1p53) fail(fmt::format("{} is too large: {}", what, excerpt(text)));
  return static_cast<std::int64_t>(number);
}

template <class R>
R Scanner::real(std::string_view what) {
  R value = 0;
  return take_plain(value) ? value : parse_real<R>(word(what), what);
}

template <class R>
R Scanner::parse_real(std::string_view text, std::string_view what) const {
  R value = 0;
  if (parse_all(text, value) == std::errc()) return value;

  const std::string plain = with_plain_exponent(text);
  const std::errc error = parse_all(plain, value);
  if (error == std::errc()) return value;
  if (error == std::errc::invalid_argument) {
    fail(fmt::format("{} must be a number, not {}{}", what, excerpt(text), advice_for(text)));
  }
  // Too small is rounding like any other, but too large would turn into infinity.
  long double wide = 0;
  if (parse_all(plain, wide) == std::errc() && std::abs(wide) < 1) return static_cast<R>(wide);
  fail(fmt::format("{} is out of range for {}: {}", what, sizeof(R) == 4 ? "float" : "double",
                   excerpt(text)));
}

template <class R>
std::complex<R> Scanner::complex() {
  constexpr std::string_view real_part = "the real part";
  constexpr std::string_view imaginary_part = "the imaginary part";
  if (!line_.starts_with('(')) {
    const R first = real<R>(real_part);
    return {first, real<R>(imaginary_part)};
  }
  const std::string_view text = line_.substr(0, line_.find(')') + 1);
  const auto parts = table::complex_parts(text);
  if (!parts) fail(fmt::format("the value must be a complex number, not {}", excerpt(line_)));
  line_.remove_prefix(text.size());
  skip_blanks(line_);
  return {parse_real<R>(parts->first, real_part), parse_real<R>(parts->second, imaginary_part)};
}

template std::complex<float> Scanner::complex();
template std::complex<double> Scanner::complex();
template float Scanner::real(std::string_view);
template double Scanner::real(std::string_view);
template float Scanner::parse_real(std::string_view, std::string_view) const;
template double Scanner::parse_real(std::string_view, std::string_view) const;

void Scanner::end_line(std::string_view what) {
  if (!line_.empty() && !line_.starts_with('%')) {
    fail(fmt::format("{} follows {}, where the line should end", excerpt(line_), what));
  }
}

}  // namespace cusk::detail
