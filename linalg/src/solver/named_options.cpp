#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include <fmt/ranges.h>

#include <cusk/internal/option_settings.hpp>
#include <cusk/linalg/named_options.hpp>

#include "solver/catalogue.hpp"
#include "solver/nested.hpp"
#include "solver/options.hpp"

namespace cusk {
namespace {

using linalg::SolverOptions;
using Words = std::array<std::string_view, 2>;

constexpr Words truths{"false", "true"};
constexpr Words smoothers{"chebyshev", "l1-jacobi"};
constexpr Words null_spaces{"none", "constant"};

struct Setting {
  std::string_view name;
  std::string_view value;
};

// The words end at the first empty one.
void require_one_of(std::span<const std::string_view> words, Setting setting) {
  words = {words.begin(), std::ranges::find(words, "")};
  if (std::ranges::count(words, setting.value) > 0) return;
  throw ValueError(fmt::format("{} must be {} or {}, but is '{}'", setting.name,
                               fmt::join(words.first(words.size() - 1), ", "), words.back(),
                               setting.value));
}

bool is_second_of(const Words& words, Setting setting) {
  require_one_of(words, setting);
  return setting.value == words[1];
}

void parse(Setting setting, double& field) {
  std::string text(setting.value.substr(setting.value.starts_with('+') ? 1 : 0));
  // Fortran writes 1d-8.
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c == 'd' || c == 'D'; }, 'e');
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, field);
  if (error != std::errc() || end != last) {
    throw ValueError(fmt::format("{} must be a number, but is '{}'", setting.name, setting.value));
  }
}

template <std::integral Integer>
void parse(Setting setting, Integer& field) {
  double number = 0;
  parse(setting, number);
  if (number != std::trunc(number) || number < 0 || number > 1e18) {
    throw ValueError(fmt::format("{} must be a whole number from 0 to 1e18, but is {}",
                                 setting.name, setting.value));
  }
  field = static_cast<Integer>(number);
}

void parse(Setting setting, bool& field) { field = is_second_of(truths, setting); }
void parse(Setting setting, linalg::Method& field) { field = linalg::parse_method(setting.value); }
void parse(Setting setting, linalg::Precond& field) {
  field = linalg::parse_precond(setting.value);
}
void parse(Setting setting, linalg::Smoother& field) {
  field =
      is_second_of(smoothers, setting) ? linalg::Smoother::l1_jacobi : linalg::Smoother::chebyshev;
}
void parse(Setting setting, linalg::NullSpace& field) {
  field = is_second_of(null_spaces, setting) ? linalg::NullSpace::constant() : linalg::NullSpace();
}
template <class T>
void parse(Setting setting, std::optional<T>& field) {
  parse(setting, field.emplace());
}

template <class Number>
std::string text_of(Number field) {
  return fmt::format("{}", field);
}
std::string text_of(linalg::Method field) { return to_string(field); }
std::string text_of(linalg::Precond field) { return to_string(field); }
std::string text_of(linalg::Smoother field) {
  return std::string(smoothers.at(static_cast<std::size_t>(field)));
}
std::string text_of(const linalg::NullSpace& field) {
  return std::string(null_spaces.at(field.empty() || field.untyped() ? 0 : 1));
}
template <class T>
std::string text_of(const std::optional<T>& field) {
  return field ? text_of(*field) : "default";
}

// Calls `visit(name, field, its default)`.
template <class Options, class Visit>
void for_each_field(Options& options, const Visit& visit) {
  const SolverOptions usual;
#define CUSK_VISIT(field) visit(#field, options.field, usual.field)
  CUSK_VISIT(method);
  CUSK_VISIT(precond);
  CUSK_VISIT(rtol);
  CUSK_VISIT(atol);
  CUSK_VISIT(maxiter);
  CUSK_VISIT(restart);
  CUSK_VISIT(shadow_vectors);
  CUSK_VISIT(damp);
  CUSK_VISIT(null_space);
  CUSK_VISIT(direct_memory_limit);
#undef CUSK_VISIT
#define CUSK_VISIT(field) visit(#field, options.precond_options.field, usual.precond_options.field)
  CUSK_VISIT(block_size);
  CUSK_VISIT(degree);
  CUSK_VISIT(shift);
  CUSK_VISIT(smoother);
  CUSK_VISIT(sweeps);
  CUSK_VISIT(strength);
  CUSK_VISIT(coarsest_rows);
  CUSK_VISIT(double_precision);
  CUSK_VISIT(rebuild_factor);
  CUSK_VISIT(gather_rows);
#undef CUSK_VISIT
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// Returns whether the name is that of a field.
bool set_field(SolverOptions& options, Setting setting) {
  bool is_field = false;
  for_each_field(options, [&](std::string_view name, auto& field, const auto& usual) {
    if (name != setting.name) return;
    is_field = true;
    field = usual;
    if (setting.value != "default") parse(setting, field);
  });
  return is_field;
}

[[noreturn]] void refuse_name(std::string_view name) {
  std::vector<std::string> names;
  const SolverOptions any;
  for_each_field(any, [&](const char* own, const auto&... /*field*/) { names.emplace_back(own); });
  for (const detail::PreconditionerRow& row : detail::catalogue()) {
    if (!row.keyword.name.empty()) names.emplace_back(row.keyword.name);
    const std::string dotted = fmt::format("{0}.NAME, {0}.NUMBER.NAME", row.children);
    if (!row.children.empty() && std::ranges::count(names, dotted) == 0) names.push_back(dotted);
  }
  throw ValueError(
      fmt::format("unknown option '{}'; the known ones are {}", name, fmt::join(names, ", ")));
}

// Throws unless the setting is a kind's keyword, or would be valid for a child.
void require_valid_text(Setting setting) {
  constexpr int64_t deepest = 32;
  if (std::ranges::count(setting.name, '.') > deepest) {
    throw ValueError(fmt::format("an option's name can have up to {} dots", deepest));
  }
  for (const detail::PreconditionerRow& row : detail::catalogue()) {
    if (!setting.name.empty() && setting.name == row.keyword.name) {
      if (setting.value != "default") require_one_of(row.keyword.words, setting);
      return;
    }
    const auto of_child =
        row.children.empty() ? std::nullopt : detail::child_setting(setting.name, row.children);
    if (!of_child) continue;
    try {
      SolverOptions child;
      return linalg::set_option(child, of_child->name, setting.value);
    } catch (const ValueError& error) {
      throw ValueError(fmt::format(
          "in {}, {}", setting.name.substr(0, setting.name.size() - of_child->name.size() - 1),
          error.what()));
    }
  }
  refuse_name(setting.name);
}

}  // namespace

void linalg::set_option(SolverOptions& options, std::string_view name, std::string_view value) {
  const Setting setting{trimmed(name), trimmed(value)};
  SolverOptions changed = options;
  changed.settings.erase(std::string(setting.name));
  if (!set_field(changed, setting)) {
    require_valid_text(setting);
    if (setting.value != "default") changed.settings.emplace(setting.name, setting.value);
  }
  detail::validate_ranges(changed);
  options = std::move(changed);
}

std::map<std::string, std::string> detail::settings_of(const SolverOptions& options) {
  std::map<std::string, std::string> settings = options.settings;
  for_each_field(options, [&](const char* name, const auto& field, const auto& usual) {
    if (text_of(field) != text_of(usual)) settings.emplace(name, text_of(field));
  });
  return settings;
}

}  // namespace cusk
