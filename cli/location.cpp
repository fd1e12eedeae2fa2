#include "location.hpp"

#include <algorithm>
#include <optional>

#include <fmt/core.h>
#include <strings.h>
#include <unistd.h>

#include <cusk/internal/turn.hpp>
#include <cusk/internal/write_file.hpp>
#include <cusk/io.hpp>

namespace cli {
namespace {

namespace fs = std::filesystem;
namespace io = cusk::io;

bool has_extension(const fs::path& path, const char* extension) {
  return strcasecmp(path.extension().c_str(), extension) == 0;
}

template <class IsFile>
Location split(const std::string& text, const IsFile& is_file) {
  for (auto at = text.find(':'); at != std::string::npos; at = text.find(':', at + 1)) {
    if (is_file(text.substr(0, at))) return {text.substr(0, at), text.substr(at + 1)};
  }
  return {text, ""};
}

[[noreturn]] void refuse(const fs::path& out, std::string_view cause) {
  throw io::FileError(fmt::format("cannot write {}: {}", out.string(), cause));
}

std::string normal(const std::string& name) {
  return fs::path("/./" + name + "/").lexically_normal().string();
}

bool lists_numbers(const Location& location) {
  return std::ranges::any_of(io::list(location.file), [&](const io::Entry& entry) {
    return entry.holds_numbers() && normal(entry.name) == normal(location.name);
  });
}

// Whether one name is the other, or lies below it. The empty name is the whole file.
bool overlap(const std::string& a, const std::string& b) {
  return normal(a).starts_with(normal(b)) || normal(b).starts_with(normal(a));
}

void require_writable(const Location& out, const std::vector<Location>& inputs) {
  const fs::path& file = out.file;
  const fs::path folder = cusk::detail::target_of(file).parent_path();
  if (!fs::is_directory(folder)) refuse(file, "its folder does not exist");
  if (fs::is_directory(file)) refuse(file, "it is a folder");
  if (access(folder.c_str(), W_OK) != 0 || (fs::exists(file) && access(file.c_str(), W_OK) != 0)) {
    refuse(file, "permission denied");
  }
  for (const Location& input : inputs) {
    std::error_code no_such_file;
    if (!fs::equivalent(file, input.file, no_such_file)) continue;
    if (overlap(out.name, input.name)) refuse(file, "that would replace an input");
    if (!lists_numbers(input) && lists_numbers(out)) {
      refuse(file, "that could replace an input, which is named through a link");
    }
  }
}

// A file that keeps its other contents has to be readable.
void require_room(const Location& out, io::Format format, bool is_set) {
  if (out.name.empty() || !Location{out.file, ""}.holds_something()) return;
  if (io::format_of(out.file) != format) refuse(out.file, "it is not what its extension says");
  for (const io::Entry& entry : io::list(out.file)) {
    if (entry.kind == io::EntryKind::group && !is_set && normal(entry.name) == normal(out.name)) {
      refuse(out.file, fmt::format("{} is a group", entry.name));
    }
    if (entry.kind == io::EntryKind::group || normal(entry.name) == normal(out.name)) continue;
    if (normal(out.name).starts_with(normal(entry.name))) {
      refuse(out.file, entry.name.empty() ? "it is one sparse matrix, with no room for more"
                                          : entry.name + " is not a group");
    }
    if (!is_set && normal(entry.name).starts_with(normal(out.name))) {
      refuse(out.file, fmt::format("{} is a group", out.name));
    }
  }
}

}  // namespace

Location Location::of_input(const std::string& text) {
  std::error_code unreachable;
  if (fs::exists(text, unreachable)) return {text, ""};
  Location found =
      split(text, [&](const fs::path& path) { return fs::is_regular_file(path, unreachable); });
  // So that the message for a missing file names the file alone.
  if (found.file != text) return found;
  return split(text, [](const fs::path& path) { return path.has_extension(); });
}

Location Location::of_output(const std::string& text) {
  Location found = split(text, [](const fs::path& path) {
    return has_extension(path, ".h5") || has_extension(path, ".hdf5") ||
           has_extension(path, ".npz");
  });
  // An unset shell variable would otherwise have the whole file replaced.
  if (found.file != text && normal(found.name) == "/") {
    refuse(text, "the name after the colon is empty");
  }
  return found;
}

bool Location::holds_something() const {
  if (!fs::is_regular_file(file) || fs::is_empty(file)) return false;
  return name.empty() || lists_numbers(*this);
}

void require_savable(const Location& out, const std::vector<Location>& inputs, bool is_set) {
  const io::Format format = io::format_for(out.file);
  // Where there are no locks, a save could otherwise change the file while it is looked at.
  std::optional<cusk::detail::Turn> turn;
  if (!out.name.empty()) turn.emplace(out.file);
  require_writable(out, inputs);
  require_room(out, format, is_set);
}

void require_drawable(const fs::path& out, const std::vector<Location>& inputs) {
  if (!has_extension(out, ".svg")) {
    refuse(out, "it is written as SVG, so the name must end in .svg");
  }
  require_writable({out, ""}, inputs);
}

}  // namespace cli
