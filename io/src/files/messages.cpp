#include "files/messages.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace cusk::detail {
namespace {

std::string escaped(std::string_view text, std::size_t longest, bool keeps_high_bytes) {
  std::string shown;
  for (const char c : text.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = (byte >= ' ' && byte <= '~') || (keeps_high_bytes && byte >= 0x80);
    shown += is_plain ? std::string(1, c) : fmt::format("\\x{:02x}", byte);
  }
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

}  // namespace

std::string excerpt(std::string_view text) { return escaped(text, 40, false); }

std::string quote(std::string_view name) { return escaped(name, 200, true); }

std::string listing(const std::vector<std::string>& names) {
  constexpr std::size_t most = 12;
  if (names.empty()) return "nothing";
  std::string text = quote(names[0]);
  for (std::size_t i = 1; i < std::min(names.size(), most); ++i) text += ", " + quote(names[i]);
  return names.size() > most ? fmt::format("{} and {} more", text, names.size() - most) : text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

}  // namespace cusk::detail
