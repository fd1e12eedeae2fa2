#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>

#include <fmt/core.h>

#include <cusk/internal/trace.hpp>

namespace cusk::detail {

bool is_logging() {
  static const bool is_on = [] {
    const char* setting = std::getenv("CUSK_LOG");
    return setting != nullptr && *setting != '\0' && std::string_view(setting) != "0";
  }();
  return is_on;
}

void write_message(std::string_view topic, std::string_view text) {
  std::istringstream lines{std::string(text)};
  std::string message;
  for (std::string line; std::getline(lines, line);) {
    message += fmt::format("cusk: {}: {}\n", topic, line);
  }
  // Unlike fmt::print, this does not throw where standard error is closed.
  std::fputs(message.c_str(), stderr);
}

}  // namespace cusk::detail
