#include "krylov/krylov.hpp"

#include <cstddef>

#include <cusk/internal/for_each.hpp>

#include "operator/vector_kernels.hpp"

namespace cusk::detail {
namespace {

struct Reset {
  Iteration* it;
  int64_t limit;
  double target, gain;
  CUSK_HOST_DEVICE void operator()(int64_t /*only*/) const {
    it->running = 1;
    it->stop = Stop::none;
    it->count = 0;
    it->limit = limit;
    it->target_squared = target * target;
    it->gain = gain;
    it->product = {1, 0, {}, 0};
  }
};

struct Resume {
  Iteration* it;
  int64_t pause_at;
  CUSK_HOST_DEVICE void operator()(int64_t /*only*/) const {
    it->pause_at = pause_at;
    it->looping = it->running;
    it->logged = 0;
  }
};

template <class K>
struct AddCorrection {
  const K* x;
  K* d;
  double gain, unscale;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    d[i] = convert<K>(convert<Wide<K>>(x[i]) + unscale * (gain * convert<Wide<K>>(d[i])));
  }
};

}  // namespace

template <class T>
Krylov<T>::Krylov(const Problem<T>& problem, int period)
    : problem_(problem),
      period_(period),
      r_(empty<T>(problem.a.shape()[0], problem.a.device())),
      d_(empty<T>(problem.a.shape()[1], problem.a.device())),
      iteration_(sizeof(Iteration), r_.device()),
      scratch_(r_.device(), greater(r_.size(), d_.size()), problem.space),
      seen_(std::make_unique<Iteration>()) {
  clear(iteration_);
}

template <class T>
void Krylov<T>::record() {
  for (const auto& part : {std::optional(problem_.a), problem_.m.general, problem_.adjoint}) {
    if (part && !part->recordable()) return;
  }
  loop_.emplace(iteration_, [this] {
    for (int phase = 0; phase < period_; ++phase) step(phase);
  });
}

template <class T>
void Krylov<T>::start(const Goal& goal) {
  scale_ = scale_towards_one(goal.norm);
  gain_ = goal.gain;
  standing_ = {};
  log_.clear();
  scale<T>(scale_, r_, r_);
  d_.assign(T(0));
  for_each(r_.device(), 1, Reset{iteration(), goal.limit, goal.target * scale_, gain_});
  begin(goal);
}

template <class T>
void Krylov<T>::advance_to(int64_t count) {
  constexpr std::size_t head = offsetof(Iteration, log);
  for_each(r_.device(), 1, Resume{iteration(), count});
  if (loop_) {
    loop_->run();
  } else {
    int64_t steps = standing_.iterations;
    do {
      step(static_cast<int>(steps++ % period_));
      download(iteration_, seen_.get(), head);
    } while (seen_->looping != 0);
  }
  const auto most_entries = static_cast<std::size_t>(count - standing_.iterations + period_);
  download(iteration_, seen_.get(), head + most_entries * sizeof(LogEntry));
  standing_ = {seen_->stop, seen_->count};
  log_.insert(log_.end(), seen_->log, seen_->log + seen_->logged);
}

template <class T>
void Krylov<T>::finish(const Array<const T>& x) {
  complete(standing_);
  for_each(x.device(), x.size(),
           AddCorrection<Kernel<T>>{pointer(x), pointer(d_), gain_, 1 / scale_});
}

#define CUSK_INSTANTIATE(T) template class Krylov<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
