#include <ostream>

#include <fmt/core.h>

#include <cusk/linalg/hierarchy.hpp>

namespace cusk::linalg {

double Hierarchy::operator_complexity() const {
  double sum = 0;
  for (const Level& level : levels) {
    sum += static_cast<double>(level.entries) / static_cast<double>(levels.front().entries);
  }
  return sum;
}

std::string to_string(const Hierarchy& hierarchy) {
  if (hierarchy.levels.empty()) return "no multigrid levels\n";
  const bool is_distributed = hierarchy.levels.front().ranks > 1;
  std::string text = "level        rows     entries  set-up, ms";
  text += is_distributed ? "  ranks  messages       bytes\n" : "\n";
  for (std::size_t depth = 0; depth < hierarchy.levels.size(); ++depth) {
    const Hierarchy::Level& level = hierarchy.levels[depth];
    text +=
        fmt::format("{:5}{:12}{:12}{:12.2f}", depth, level.rows, level.entries, level.setup_ms());
    text += is_distributed
                ? fmt::format("{:7}{:10}{:12}\n", level.ranks, level.messages, level.bytes)
                : "\n";
  }
  text += fmt::format("operator complexity {:.2f}; the last level is {}",
                      hierarchy.operator_complexity(),
                      hierarchy.ends_densely ? "solved densely" : "only smoothed");
  if (hierarchy.block_size > 1) text += fmt::format("; blocks of {}", hierarchy.block_size);
  return text + "\n";
}

std::ostream& operator<<(std::ostream& out, const Hierarchy& hierarchy) {
  return out << to_string(hierarchy);
}

}  // namespace cusk::linalg
