#include "matrix_market/scanner.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include <cusk/io/error.hpp>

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

void skip_blanks(std::string_view& text) {
  take_until(text, [](char c) { return !is_blank(c); });
}

template <class Number>
std::errc parse_all(std::string_view text, Number& number) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  return end == last ? error : std::errc::invalid_argument;
}

}  // namespace

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (const char c : text.substr(0, longest)) {
    shown += c >= ' ' && c <= '~' ? std::string(1, c)
                                  : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

Scanner::Scanner(const std::filesystem::path& path)
    : name_(path.string()), file_(path), rest_(file_.bytes()) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
}

bool Scanner::next_line() {
  line_ = {};
  while (line_.empty() && !rest_.empty()) {
    line_ = take_until(rest_, is_line_end);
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
    fail(fmt::format("{} is missing{}", what, rest_.empty() ? "; the file may be truncated" : ""));
  }
  const std::string_view text = take_until(line_, is_blank);
  skip_blanks(line_);
  return text;
}

std::int64_t Scanner::integer(std::string_view what) {
  const std::string_view text = word(what);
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
  return parse_real<R>(word(what), what);
}

template <class R>
R Scanner::parse_real(std::string_view text, std::string_view what) const {
  R value = 0;
  if (parse_all(text, value) == std::errc()) return value;

  std::string plain(text);
  std::replace_if(
      plain.begin(), plain.end(), [](char c) { return c == 'd' || c == 'D'; }, 'e');
  const std::errc error = parse_all(plain, value);
  if (error == std::errc()) return value;
  if (error == std::errc::invalid_argument) {
    const bool has_comma = text.find(',') != std::string_view::npos;
    fail(fmt::format(
        "{} must be a number, not {}{}", what, excerpt(text),
        has_comma ? "; use a decimal point, and blanks between numbers, not commas" : ""));
  }
  // Too small is rounding like any other, but too large would turn into infinity.
  long double wide = 0;
  if (parse_all(plain, wide) == std::errc() && std::abs(wide) < 1) return static_cast<R>(wide);
  fail(fmt::format("{} is out of range for {}: {}", what, sizeof(R) == 4 ? "float" : "double",
                   excerpt(text)));
}

template float Scanner::real(std::string_view);
template double Scanner::real(std::string_view);

void Scanner::end_line(std::string_view what) {
  if (!line_.empty() && !line_.starts_with('%')) {
    fail(fmt::format("{} follows {}, where the line should end", excerpt(line_), what));
  }
}

void Scanner::fail_at(std::int64_t line, std::string_view problem) const {
  throw io::FormatError(
      fmt::format("{}, line {}: {}", name_, std::max<std::int64_t>(line, 1), problem));
}

}  // namespace cusk::detail
