#include "text/cells.hpp"

#include <algorithm>
#include <array>

#include "files/messages.hpp"
#include "text/scanner.hpp"

namespace cusk::detail::table {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view small_letters = "abcdefghijklmnopqrstuvwxyz";

// In UTF-8, these first bytes start dashes, currencies and other signs.
bool starts_sign(unsigned char byte) { return byte == 0xC2 || byte == 0xE2 || byte == 0xEF; }

bool starts_letter(unsigned char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte > 0xC2 && !starts_sign(byte));
}

// Where the quote or the parenthesis that starts the text is closed; zero if it starts with none.
std::size_t end_of_quote(std::string_view text) {
  constexpr std::size_t longest_complex = 128;
  std::size_t end = 0;
  if (text.starts_with('(')) end = text.substr(0, longest_complex).find(')');
  if (text.starts_with('"')) {
    end = text.find('"', 1);
    while (end != npos && text.substr(end).starts_with("\"\"")) end = text.find('"', end + 2);
  }
  return end == npos ? 0 : end;
}

std::string_view without_sign(std::string_view text) {
  return text.substr(contains(text.substr(0, 1), "+-") ? 1 : 0);
}

bool is_real(std::string_view text) {
  return contains(text, ",") ? is_number(with_decimal_point(text)) : is_number(text);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

std::string outside_quotes(std::string_view line) {
  std::string rest;
  for (; !line.empty(); line.remove_prefix(end_of_quote(line) + 1)) rest += line[0];
  return rest;
}

void split(std::string_view line, std::string_view separators, Cells& cells) {
  const auto is_separator = [first = separators.front(), second = separators.back()](char c) {
    return c == first || c == second;
  };
  cells.clear();
  if (separators == blanks) line = trimmed(line);
  for (bool has_more = true; has_more;) {
    while (line.starts_with(' ') || (separators != "\t" && line.starts_with('\t'))) {
      line.remove_prefix(1);
    }
    const std::size_t end =
        std::find_if(line.begin() + end_of_quote(line), line.end(), is_separator) - line.begin();
    std::string_view cell = trimmed(line.substr(0, end));
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"')) {
      cell = trimmed(cell.substr(1, cell.size() - 2));
    }
    cells.push_back(cell);
    has_more = end < line.size();
    line.remove_prefix(has_more ? end + 1 : end);
  }
}

std::size_t filled_width(const Cells& cells) {
  std::size_t width = cells.size();
  while (width > 1 && cells[width - 1].empty()) --width;
  return width;
}

std::string filled_fields(std::string_view line) {
  std::string fields = "0";
  for (const char c : line) {
    if (c == '\t') fields += '0';
    if (c != '\t' && c != ' ') fields.back() = '1';
  }
  return fields;
}

bool starts_with_error(std::string_view line, bool among_numbers) {
  const std::string_view cell = line.substr(0, line.find_first_of(",; \t"));
  return cell.size() > 1 && cell[0] == '#' && !contains(cell, small_letters) &&
         (among_numbers || contains(cell, "/!?") || cell == "#NV");
}

std::optional<std::pair<std::string_view, std::string_view>> complex_parts(std::string_view cell) {
  std::pair<std::string_view, std::string_view> parts;
  const bool is_enclosed = cell.starts_with('(') && cell.ends_with(')');
  if (is_enclosed) cell = trimmed(cell.substr(1, cell.size() - 2));
  if (cell.ends_with('i') || cell.ends_with('j')) {
    cell.remove_suffix(1);
    // The imaginary part starts at the last sign that is not an exponent's.
    std::size_t sign = cell.find_last_of("+-");
    if (sign != npos && sign > 0 && contains(cell.substr(sign - 1, 1), "eEdD")) {
      sign = cell.find_last_of("+-", sign - 1);
    }
    if (sign == npos) sign = 0;
    parts = {sign == 0 ? "0" : cell.substr(0, sign), cell.substr(sign)};
    // Older NumPy writes 1+-2j.
    if (parts.first.ends_with('+')) parts.first.remove_suffix(1);
  } else if (const std::size_t comma = cell.find(','); is_enclosed && comma != npos) {
    parts = {trimmed(cell.substr(0, comma)), trimmed(cell.substr(comma + 1))};
    if (contains(parts.second, ",")) return std::nullopt;
  } else {
    return std::nullopt;
  }
  return is_real(parts.first) && is_real(parts.second) ? std::optional(parts) : std::nullopt;
}

std::string with_decimal_point(std::string_view number) {
  std::string plain(number);
  std::ranges::replace(plain, ',', '.');
  return plain;
}

bool is_numeric(std::string_view cell) { return is_real(cell) || complex_parts(cell); }

bool is_plain_integer(std::string_view cell) {
  return !cell.empty() && std::ranges::all_of(cell, [](char c) { return c >= '0' && c <= '9'; });
}

bool could_have_thousands(std::string_view text) {
  text = without_sign(text.substr(0, text.find('.')));
  const std::size_t comma = text.find(',');
  if (comma > 3 || text.starts_with('0') || !is_plain_integer(text.substr(0, comma))) return false;
  for (text.remove_prefix(comma); text.size() >= 4; text.remove_prefix(4)) {
    if (text[0] != ',' || !is_plain_integer(text.substr(1, 3))) return false;
  }
  return text.empty();
}

bool could_have_decimal_comma(std::string_view text) {
  const std::size_t comma = text.find(',');
  return comma != npos && is_plain_integer(without_sign(text.substr(0, comma))) &&
         is_plain_integer(text.substr(comma + 1, 1)) && is_real(text);
}

bool is_name(std::string_view cell) {
  constexpr std::array<std::string_view, 7> missing{"na",   "n/a",     "<na>", "none",
                                                    "null", "missing", "−inf"};
  const std::string lower = lower_case(cell);
  const std::size_t letter = std::ranges::find_if(lower, starts_letter) - lower.begin();
  return letter < lower.size() && letter < lower.find_first_of(digits) && !is_numeric(cell) &&
         !cell.starts_with('#') && !lower.starts_with("err:") &&
         std::ranges::count(missing, lower) == 0;
}

bool counts_from_zero(const Cells& cells, std::size_t first) {
  const std::size_t width = filled_width(cells);
  for (std::size_t c = first; c < width; ++c) {
    if (cells[c] != std::to_string(c - first)) return false;
  }
  return first < width;
}

}  // namespace cusk::detail::table
