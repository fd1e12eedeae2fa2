#include "output.hpp"

#include <algorithm>
#include <iostream>

#include <nlohmann/json.hpp>
#include <unistd.h>

namespace cli {
namespace {
constexpr std::string_view erase_line = "\r\033[K";
}

void print_json(const nlohmann::ordered_json& object) {
  // A file's name need not be valid UTF-8.
  std::cout << object.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) << '\n';
}

void print_problem(std::string message) {
  std::replace(message.begin(), message.end(), '\n', ' ');
  std::cerr << "cusk: " << message << '\n';
}

void print_error(const std::string& message, bool json) {
  print_problem(message);
  if (json) print_json({{"status", "error"}, {"reason", message}});
}

ProgressLine::ProgressLine() : visible_(isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() { show(""); }

void ProgressLine::show(std::string_view text) const {
  if (visible_) std::cerr << erase_line << text << std::flush;
}

}  // namespace cli
