#include "output.hpp"

#include <algorithm>
#include <atomic>
#include <iostream>
#include <string_view>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <cusk/core/error.hpp>

namespace cli {
namespace {
constexpr std::string_view erase_line = "\r\033[K";
constexpr std::array interrupts{SIGINT, SIGTERM};
std::atomic<int> received = 0;
}  // namespace

void print_json(const nlohmann::ordered_json& object) {
  // A file's name need not be valid UTF-8.
  std::cout << object.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) << '\n';
}

std::string printable(const std::string& text) {
  using nlohmann::json;
  auto valid = json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace))
                   .get<std::string>();
  std::ranges::replace_if(
      valid, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return valid;
}

void print_problem(std::string message) {
  std::replace(message.begin(), message.end(), '\n', ' ');
  std::cerr << "cusk: " << message << '\n';
}

void print_error(const std::string& message, bool json) {
  print_problem(message);
  if (json) print_json({{"status", "error"}, {"reason", message}});
}

CleanInterrupts::CleanInterrupts() {
  struct sigaction note {};
  note.sa_handler = [](int signal) { received = signal; };
  note.sa_flags = SA_RESETHAND | SA_RESTART;
  for (std::size_t i = 0; i < interrupts.size(); ++i) {
    sigaction(interrupts.at(i), nullptr, &before_.at(i));
    if (before_.at(i).sa_handler != SIG_IGN) sigaction(interrupts.at(i), &note, nullptr);
  }
}

CleanInterrupts::~CleanInterrupts() {
  for (std::size_t i = 0; i < interrupts.size(); ++i) {
    sigaction(interrupts.at(i), &before_.at(i), nullptr);
  }
  if (received != 0) std::raise(received);
}

ProgressLine::ProgressLine()
    : visible_(isatty(STDERR_FILENO) != 0),
      files_([this](double fraction) { show_fraction(fraction); }) {}

ProgressLine::~ProgressLine() { show(""); }

void ProgressLine::show(std::string text) {
  text_ = std::move(text);
  percent_ = -1;
  if (visible_) std::cerr << erase_line << text_ << std::flush;
}

void ProgressLine::show_fraction(double fraction) {
  if (received != 0) throw cusk::Error("interrupted");
  const int percent = static_cast<int>(100 * fraction);
  if (!visible_ || std::exchange(percent_, percent) == percent) return;
  std::cerr << fmt::format("{}{}, {}%", erase_line, text_, percent) << std::flush;
}

}  // namespace cli
