#include "products/subscripts.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <cusk/core/error.hpp>

namespace cusk::detail::dense {
namespace {

constexpr std::string_view dots = "...";
constexpr std::string_view ellipsis_labels = "76543210";

[[noreturn]] void refuse(std::string_view text, const std::string& cause) {
  throw ValueError(fmt::format("einsum \"{}\": {}", text, cause));
}

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::size_t count_letters(std::string_view text, std::string word) {
  if (const auto at = word.find(dots); at != std::string::npos) word.erase(at, dots.size());
  if (!std::ranges::all_of(word, is_letter)) {
    refuse(text, "subscripts are letters, with at most one \"...\" for each array");
  }
  return word.size();
}

std::string expanded(std::string word, std::size_t hidden) {
  if (const auto at = word.find(dots); at != std::string::npos) {
    word.replace(at, dots.size(), ellipsis_labels.substr(ellipsis_labels.size() - hidden));
  }
  return word;
}

// The ellipsis, and then the letters that occur once, in ASCII's order.
std::string implicit_output(std::string inputs) {
  std::ranges::sort(inputs);
  std::string output(dots);
  for (const char c : inputs) {
    if (is_letter(c) && std::ranges::count(inputs, c) == 1) output += c;
  }
  return output;
}

}  // namespace

Subscripts parse_subscripts(std::string_view text, const std::vector<int>& ndims) {
  std::string compact(text);
  std::erase(compact, ' ');
  const std::size_t arrow = compact.find("->");
  const std::string inputs = compact.substr(0, arrow);
  const auto named = std::ranges::count(inputs, ',') + 1;
  if (named != std::ssize(ndims)) {
    refuse(text, fmt::format("it names {} arrays, and there are {}", named, ndims.size()));
  }

  Subscripts parsed;
  std::size_t most_hidden = 0;
  std::size_t start = 0;
  for (const std::size_t ndim : ndims) {
    const std::string word = inputs.substr(start, inputs.find(',', start) - start);
    start += word.size() + 1;
    const std::size_t letters = count_letters(text, word);
    if (letters > ndim || (letters < ndim && letters == word.size())) {
      refuse(text, fmt::format("\"{}\" does not fit an array of {} axes", word, ndim));
    }
    most_hidden = std::max(most_hidden, ndim - letters);
    parsed.inputs.push_back(expanded(word, ndim - letters));
  }

  const std::string output =
      arrow == std::string::npos ? implicit_output(inputs) : compact.substr(arrow + 2);
  if (count_letters(text, output) == output.size() && most_hidden > 0) {
    refuse(text, "the output needs \"...\" too");
  }
  for (const char c : output) {
    if (is_letter(c) && (std::ranges::count(output, c) > 1 || std::ranges::count(inputs, c) == 0)) {
      refuse(text, fmt::format("the output's '{}' must occur once there, and in an input", c));
    }
  }
  parsed.output = expanded(output, most_hidden);
  return parsed;
}

}  // namespace cusk::detail::dense
