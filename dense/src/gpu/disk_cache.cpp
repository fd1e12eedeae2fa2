// An entry is a line with the hash of the rest, the key, a line of names, and the image. Its file
// is named for the key's hash.

#include "gpu/disk_cache.hpp"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <mutex>
#include <optional>
#include <random>
#include <sstream>
#include <string_view>

#include <fmt/format.h>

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

std::optional<Binary> read_entry(const fs::path& path, const std::string& key) {
  std::ifstream file(path, std::ios::binary);
  std::string hash;
  std::getline(file, hash);
  std::ostringstream rest;
  rest << file.rdbuf();
  const std::string body = rest.str();
  const std::size_t names_end = body.find('\n', key.size() + 1);
  if (hash != hash_of(body) || !body.starts_with(key + '\0') || names_end == std::string::npos) {
    return std::nullopt;
  }
  std::istringstream names(body.substr(key.size() + 1, names_end - key.size()));
  return Binary{body.substr(names_end + 1), {std::istream_iterator<std::string>(names), {}}};
}

// By rename, so that no reader sees half of it.
void write_entry(const fs::path& path, const std::string& key, const Binary& binary) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  const std::string body =
      fmt::format("{}{}{}\n{}", key, '\0', fmt::join(binary.names, " "), binary.image);
  const std::string draft = fmt::format("{}.{:x}", path.string(), std::random_device{}());
  std::ofstream file(draft, std::ios::binary);
  file << hash_of(body) << '\n' << body;
  file.close();
  if (file) fs::rename(draft, path, ignored);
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
  const fs::path folder = use_disk ? kernel_cache_folder() : "";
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
