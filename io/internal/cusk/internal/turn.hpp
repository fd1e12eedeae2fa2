#pragma once

#include <chrono>
#include <filesystem>
#include <memory>

#include <cusk/io/error.hpp>

namespace cusk::detail {

class Lease;

/// Another program or thread has the file open, and nothing has been written.
class BusyError : public io::FileError {
 public:
  using FileError::FileError;
};

/// Sleeps between attempts, longer each time. A ProgressScope can end the wait by throwing.
class Backoff {
 public:
  void sleep();

 private:
  std::chrono::microseconds length_{500};
};

/// While it lives, no other thread or program has a Turn at that file. A thread's turns may nest.
///
/// It locks `.NAME.cusk-lock` beside the file, because the file itself may not exist yet, or be
/// about to be replaced. Where that cannot be created, as in a read-only folder, it excludes
/// nobody.
class Turn {
 public:
  /// Waits for as long as the holder lives.
  explicit Turn(const std::filesystem::path& path);
  ~Turn();
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  /// Whether this thread has one, at any file.
  static bool is_held();

 private:
  bool try_to_take();

  std::filesystem::path lock_;
  const Turn* outer_;
  int number_ = -1;
  std::unique_ptr<Lease> lease_;  // In place of the lock, on a file system that has none.
};

}  // namespace cusk::detail
