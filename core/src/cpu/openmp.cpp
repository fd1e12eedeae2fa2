// GCC's OpenMP keeps a team for each thread that has opened a region. A fork copies the forking
// thread's record of its team, but not the team, so that thread's next region waits forever. A new
// thread gets a new team. Ending the team before the fork would lose the program's threadprivate
// data, and limiting the child to one thread would also slow the program's own regions.

#include <condition_variable>
#include <mutex>
#include <thread>

#include <omp.h>
#include <pthread.h>

#include <cusk/internal/openmp.hpp>

namespace cusk::detail {
namespace {

// A thread that opens regions in the place of the one that forked. It is never destroyed.
class TeamLeader {
 public:
  TeamLeader() { std::thread(&TeamLeader::serve, this).detach(); }

  void run(const std::function<void()>& work) {
    std::unique_lock lock(mutex_);
    work_ = &work;
    threads_ = omp_get_max_threads();
    changed_.notify_one();
    changed_.wait(lock, [&] { return work_ == nullptr; });
  }

 private:
  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return work_ != nullptr; });
      omp_set_num_threads(threads_);
      (*work_)();
      work_ = nullptr;
      changed_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* work_ = nullptr;
  int threads_ = 1;
};

thread_local bool has_forked = false;
thread_local TeamLeader* leader = nullptr;

// Set up on loading, since the team may come from the program's own regions.
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  has_forked = true;
  leader = nullptr;
});

}  // namespace

void run_with_openmp(const std::function<void()>& work) {
  // Neither a nested region nor one of a single thread uses the kept team.
  if (!has_forked || omp_get_level() > 0 || omp_get_max_threads() == 1) return work();
  if (leader == nullptr) leader = new TeamLeader;
  leader->run(work);
}

}  // namespace cusk::detail
