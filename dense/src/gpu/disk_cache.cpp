// An entry is a line with the hash of the rest, the key, a line of names, and the image. Its file
// is named for the key's hash.

#include "gpu/disk_cache.hpp"

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <set>
#include <sstream>
#include <string_view>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cusk/dense/kernel_cache.hpp>
#include <cusk/internal/rehearsal.hpp>
#include <cusk/internal/trace.hpp>

namespace cusk {
namespace {

namespace fs = std::filesystem;
using detail::dense::Binary;

struct Settings {
  std::mutex mutex;
  std::optional<std::string> folder;
  std::set<fs::path> refused;
  std::atomic<std::size_t> compiled = 0;
  std::atomic<std::size_t> read_from_disk = 0;
  std::atomic<int> rehearsed = 0;
};

Settings& settings() {
  static auto* const instance = new Settings;
  return *instance;
}

std::string default_folder() {
  if (const char* named = std::getenv("CUSK_CACHE_DIR")) return named;
  const char* caches = std::getenv("XDG_CACHE_HOME");
  if (caches != nullptr && *caches != '\0') return fs::path(caches) / "cusk";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fs::path(home) / ".cache" / "cusk" : "";
}

std::string hash_of(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes));
}

using File = std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })>;

// Entries are code that runs on the GPU, so nobody but this user and root may be able to change
// them.
bool is_trusted(const struct stat& status) {
  return (status.st_uid == geteuid() || status.st_uid == 0) &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// Creates the folder if it is missing. Warns once about each that is not trusted.
bool is_usable(const fs::path& folder) {
  std::error_code ignored;
  const fs::path without_slash = (folder / "").parent_path();
  fs::create_directories(without_slash.parent_path(), ignored);
  mkdir(folder.c_str(), 0755);
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return false;
  if (is_trusted(status)) return true;
  const std::lock_guard lock(settings().mutex);
  if (settings().refused.insert(folder).second) {
    detail::write_message("warning",
                          fmt::format("not using the kernel cache {}, since other users own it or "
                                      "can write to it: run `chmod go-w` on it, or set "
                                      "CUSK_CACHE_DIR to a folder of your own",
                                      folder.string()));
  }
  return false;
}

// The open file is checked too: whoever can write to a parent could swap the folder.
std::string read_if_trusted(const fs::path& path) {
  const File file(std::fopen(path.c_str(), "rbe"));
  struct stat status {};
  if (!file || fstat(fileno(file.get()), &status) != 0 || !is_trusted(status)) return "";
  std::string bytes(status.st_size, '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  return bytes;
}

std::optional<Binary> read_entry(const fs::path& path, const std::string& key) {
  const std::string entry = read_if_trusted(path);
  const std::size_t hash_end = entry.find('\n');
  if (hash_end == std::string::npos) return std::nullopt;
  const std::string hash = entry.substr(0, hash_end);
  const std::string body = entry.substr(hash_end + 1);
  const std::size_t names_end = body.find('\n', key.size() + 1);
  if (hash != hash_of(body) || !body.starts_with(key + '\0') || names_end == std::string::npos) {
    return std::nullopt;
  }
  std::istringstream names(body.substr(key.size() + 1, names_end - key.size()));
  return Binary{body.substr(names_end + 1), {std::istream_iterator<std::string>(names), {}}};
}

// By rename, so that no reader sees half of it.
void write_entry(const fs::path& path, const std::string& key, const Binary& binary) {
  const std::string body =
      fmt::format("{}{}{}\n{}", key, '\0', fmt::join(binary.names, " "), binary.image);
  const std::string entry = hash_of(body) + '\n' + body;
  const std::string draft = fmt::format("{}.{:x}", path.string(), std::random_device{}());
  // A stream would take its mode from the umask, which may let the group write.
  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
  if (file < 0) return;
  const bool is_whole = write(file, entry.data(), entry.size()) == std::ssize(entry);
  std::error_code ignored;
  if (close(file) == 0 && is_whole) fs::rename(draft, path, ignored);
  fs::remove(draft, ignored);
}

}  // namespace

std::string kernel_cache_folder() {
  const std::lock_guard lock(settings().mutex);
  return settings().folder.value_or(default_folder());
}

void set_kernel_cache_folder(std::string folder) {
  const std::lock_guard lock(settings().mutex);
  settings().folder = std::move(folder);
}

KernelCacheStats kernel_cache_stats() { return {settings().compiled, settings().read_from_disk}; }

namespace detail::dense {

void rehearse_for(int architecture) { settings().rehearsed = architecture; }

int rehearsed_architecture() { return settings().rehearsed; }

Binary cached_on_disk(const std::string& key, bool use_disk,
                      const std::function<Binary()>& compile) {
  fs::path folder = use_disk ? kernel_cache_folder() : "";
  if (!folder.empty() && !is_usable(folder)) folder.clear();
  const fs::path path = folder / (hash_of(key) + ".kernel");
  if (auto entry = folder.empty() ? std::nullopt : read_entry(path, key)) {
    ++settings().read_from_disk;
    log_event("kernel", [&] { return "read " + path.string(); });
    return *entry;
  }
  const auto start = std::chrono::steady_clock::now();
  Binary binary = compile();
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  log_event("kernel", [&] {
    return fmt::format("compiled in {:.0f} ms, {}", took.count(),
                       folder.empty() ? "and not kept on disk" : "for " + path.string());
  });
  ++settings().compiled;
  if (!folder.empty()) write_entry(path, key, binary);
  return binary;
}

}  // namespace detail::dense
}  // namespace cusk
