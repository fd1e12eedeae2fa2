#include "memory/stream_users.hpp"

#include "runtime/stream_state.hpp"

namespace cusk::detail {
namespace {
// Past this, a reader takes its turn like a writer, which lets go of streams that are gone.
constexpr std::size_t max_readers = 32;
}  // namespace

StreamUsers::User* StreamUsers::find(const Stream& stream) {
  for (User& user : users_) {
    if (&StreamState::of(user.stream) == &StreamState::of(stream)) return &user;
  }
  return nullptr;
}

void StreamUsers::follow_writers(const Stream& stream) {
  const User* own = find(stream);
  if (own != nullptr && own->follows_writes) return;
  for (const User& user : users_) {
    if (user.wrote && &user != own) {
      StreamState::of(user.stream).hand_over_to(StreamState::of(stream));
    }
  }
}

void StreamUsers::follow_all(const Stream& stream) {
  const StreamState& waiter = StreamState::of(stream);
  std::erase_if(users_, [&](const User& user) {
    StreamState& state = StreamState::of(user.stream);
    if (&state == &waiter) return false;
    // Another thread may hold the address and not have launched yet, so it stays listed.
    const bool may_submit_more = state.hand_over_to(waiter);
    return user.thread == std::this_thread::get_id() || !may_submit_more;
  });
  for (User& user : users_) user.follows_writes = false;
}

void StreamUsers::add(const Stream& stream, Access access) {
  const std::lock_guard lock(mutex_);
  const bool writes = access == Access::write || users_.size() > max_readers;
  if (writes) {
    follow_all(stream);
  } else {
    follow_writers(stream);
  }
  const std::thread::id thread = std::this_thread::get_id();
  if (User* own = find(stream)) {
    if (own->thread != thread) own->thread = {};
    own->wrote = own->wrote || writes;
    own->follows_writes = true;
  } else {
    users_.push_back({stream, thread, writes});
  }
}

}  // namespace cusk::detail
