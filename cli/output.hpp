#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace cli {

void print_json(const nlohmann::ordered_json& object);

/// One line on standard error.
void print_problem(std::string message);

/// The same, and with `json` an object on standard output.
void print_error(const std::string& message, bool json);

/// A line on standard error that rewrites itself and is erased at the end. Silent off a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  bool visible() const { return visible_; }
  void show(std::string_view text) const;

 private:
  bool visible_;
};

}  // namespace cli
