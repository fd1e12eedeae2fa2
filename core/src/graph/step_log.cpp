#include "graph/step_log.hpp"

#include <utility>

#include <fmt/format.h>

#include <cusk/internal/step.hpp>

#include "graph/recording.hpp"

namespace cusk::detail {

std::set<std::size_t>& StepLog::frontier(std::size_t lane) {
  if (lane >= frontiers_.size()) frontiers_.resize(lane + 1);
  return frontiers_[lane];
}

void StepLog::open(std::string name, std::size_t lane) {
  entries_.push_back({std::move(name), lane, std::exchange(frontier(lane), {entries_.size()})});
  open_ = true;
}

void StepLog::note_wait(std::size_t waiter, std::size_t lane) {
  const std::set<std::size_t> earlier = frontier(lane);
  (open_ ? entries_.back().after : frontier(waiter)).insert(earlier.begin(), earlier.end());
}

std::string StepLog::to_text() const {
  std::string text;
  for (std::size_t number = 0; number < entries_.size(); ++number) {
    const Entry& entry = entries_[number];
    text += fmt::format("{}: {}", number, entry.name);
    if (entry.lane > 0) text += fmt::format("; on stream {}", entry.lane);
    if (!entry.after.empty()) text += fmt::format("; after {}", fmt::join(entry.after, ", "));
    text += '\n';
  }
  return text;
}

std::string StepLog::to_dot() const {
  std::string text = "digraph {\n  node [shape=box];\n";
  for (std::size_t number = 0; number < entries_.size(); ++number) {
    text += fmt::format("  {} [label={:?}];\n", number, entries_[number].name);
    for (const std::size_t earlier : entries_[number].after) {
      text += fmt::format("  {} -> {};\n", earlier, number);
    }
  }
  return text + "}\n";
}

StepLog* Step::log_awaiting_step(Device device) {
  Recording* recording = Recording::active(device);
  return recording != nullptr && !recording->log().is_open() ? &recording->log() : nullptr;
}

void Step::open(Device device, std::string name) const {
  log_->open(std::move(name), Recording::active(device)->current_lane());
}

Step::~Step() {
  if (log_ != nullptr) log_->close();
}

}  // namespace cusk::detail
