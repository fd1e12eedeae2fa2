#pragma once

#include <mutex>
#include <thread>
#include <vector>

#include <cusk/core/stream.hpp>
#include <cusk/internal/buffer_access.hpp>

namespace cusk::detail {

/// The streams that may still be working on one buffer.
class StreamUsers {
 public:
  /// Orders `stream` after the users that it could race with, and lists it.
  void add(const Stream& stream, Access access);

 private:
  struct User {
    Stream stream;
    std::thread::id thread;  // No thread's, if several have used this stream.
    bool wrote = false;
    bool follows_writes = true;
  };

  User* find(const Stream& stream);
  void follow_writers(const Stream& stream);
  void follow_all(const Stream& stream);

  std::mutex mutex_;
  std::vector<User> users_;
};

}  // namespace cusk::detail
