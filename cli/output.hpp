#pragma once

#include <array>
#include <csignal>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include <cusk/io/progress.hpp>

namespace cli {

void print_json(const nlohmann::ordered_json& object);

/// Valid UTF-8 with no control characters, which a name in a file need not be.
std::string printable(const std::string& text);

/// One line on standard error.
void print_problem(std::string message);

/// The same, and with `json` an object on standard output.
void print_error(const std::string& message, bool json);

/// While it lives, Ctrl-C or SIGTERM first ends a write that a ProgressLine watches, so that no
/// temporary file stays behind. A second signal ends the program at once.
class CleanInterrupts {
 public:
  CleanInterrupts();
  ~CleanInterrupts();
  CleanInterrupts(const CleanInterrupts&) = delete;
  CleanInterrupts& operator=(const CleanInterrupts&) = delete;

 private:
  std::array<struct sigaction, 2> before_{};
};

/// A line on standard error that rewrites itself and is erased at the end. Silent off a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  bool visible() const { return visible_; }

  /// Reading or writing a file adds its percentage to the text.
  void show(std::string text);

 private:
  void show_fraction(double fraction);

  bool visible_;
  std::string text_;
  int percent_ = -1;
  cusk::io::ProgressScope files_;
};

}  // namespace cli
