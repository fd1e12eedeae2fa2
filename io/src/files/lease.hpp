#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <thread>

namespace cusk::detail {

/// A lock for file systems that have none: a small file that names its holder, who touches it every
/// few seconds. It lapses when the holder is known to be dead, or has not touched it for `term`.
class Lease {
 public:
  static constexpr std::chrono::seconds term{30};

  /// Null if somebody holds it. Where its file cannot be created, a lease excludes nobody.
  static std::unique_ptr<Lease> try_to_take(const std::filesystem::path& path);

  static bool is_held(const std::filesystem::path& path);

  /// Takes over the descriptor of a file that has just been created, or -1.
  Lease(std::filesystem::path path, int number);
  ~Lease();
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

 private:
  void renew_until(const std::stop_token& stop) const;

  std::filesystem::path path_;
  int number_;
  std::jthread renewer_;
};

}  // namespace cusk::detail
