#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

namespace cusk::detail {

/// What a recording holds, for people to read. A lane stands for one of the user's streams.
class StepLog {
 public:
  struct Entry {
    std::string name;
    std::size_t lane;
    std::set<std::size_t> after;  ///< The steps that it waits for directly.
  };

  void open(std::string name, std::size_t lane);
  void close() { open_ = false; }
  bool is_open() const { return open_; }

  /// Notes that later work on `waiter` follows all that `lane` holds so far.
  void note_wait(std::size_t waiter, std::size_t lane);

  const std::vector<Entry>& entries() const { return entries_; }
  std::string to_text() const;
  std::string to_dot() const;

 private:
  std::set<std::size_t>& frontier(std::size_t lane);

  std::vector<Entry> entries_;
  std::vector<std::set<std::size_t>> frontiers_;  // What each lane's next step will follow.
  bool open_ = false;
};

}  // namespace cusk::detail
