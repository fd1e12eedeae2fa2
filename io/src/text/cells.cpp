#include "text/cells.hpp"

#include <algorithm>
#include <array>

#include "files/messages.hpp"
#include "text/scanner.hpp"

namespace cusk::detail::table {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::string_view small_letters = "abcdefghijklmnopqrstuvwxyz";

// In UTF-8, these first bytes start dashes, currencies and other signs.
bool starts_sign(unsigned char byte) { return byte == 0xC2 || byte == 0xE2 || byte == 0xEF; }

bool starts_letter(unsigned char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte > 0xC2 && !starts_sign(byte));
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// Semicolons come first, since they are used where the comma is the decimal mark.
std::string_view separators_of(std::string_view line, std::string_view header) {
  if (contains(line, ";")) return ";";
  if (header.starts_with('\t') && contains(line, "\t")) return "\t";
  const std::size_t comma = line.find(',');
  if (comma == std::string_view::npos) return blanks;
  if (contains(header, ",")) return ",";
  // In "1,5 2,5" and "1 2,5" it is the blank that separates.
  const std::string_view first = trimmed(line.substr(0, comma));
  const std::string_view second =
      trimmed(line.substr(comma + 1, line.find(',', comma + 1) - comma - 1));
  return contains(first, blanks) || contains(second, blanks) ? blanks : ",";
}

void split(std::string_view line, std::string_view separators, Cells& cells) {
  cells.clear();
  while (!(line = trimmed(line)).empty()) {
    const std::size_t quote_end = line.starts_with('"') ? line.find('"', 1) : 0;
    const std::size_t end = std::min(line.find_first_of(separators, quote_end), line.size());
    std::string_view cell = trimmed(line.substr(0, end));
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"')) {
      cell = trimmed(cell.substr(1, cell.size() - 2));
    }
    cells.push_back(cell);
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  while (cells.size() > 1 && cells.back().empty()) cells.pop_back();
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

bool is_name(std::string_view cell) {
  constexpr std::array<std::string_view, 7> missing{"na",   "n/a",     "<na>", "none",
                                                    "null", "missing", "−inf"};
  const std::string lower = lower_case(cell);
  const std::size_t letter = std::ranges::find_if(lower, starts_letter) - lower.begin();
  return letter < lower.size() && letter < lower.find_first_of(digits) && !is_number(cell) &&
         !cell.starts_with('#') && !lower.starts_with("err:") &&
         std::ranges::count(missing, lower) == 0;
}

bool is_header(const Cells& words) {
  // "x,1.5" or "b = 1.5" is more likely the first row.
  if (contains(words.back(), ".") && is_number(words.back())) return false;
  if (!words[0].empty()) return is_name(words[0]);
  // pandas and R leave the cell over their row labels empty, and pandas may number the columns.
  for (std::size_t c = 1; c < words.size(); ++c) {
    if (!words[c].empty() && !is_name(words[c]) && words[c] != std::to_string(c - 1)) return false;
  }
  return words.size() > 1;
}

bool could_be_one_number(std::string_view line, const Cells& cells) {
  return cells.size() == 2 && line.find_first_of(" \t.\"") == std::string_view::npos &&
         cells[0].find_first_not_of("+-0123456789") == std::string_view::npos &&
         cells[1].find_first_of(digits) == 0;
}

}  // namespace cusk::detail::table
