#include "krylov/krylov.hpp"

#include <cstddef>

#include <cusk/internal/dispatch.hpp>
#include <cusk/internal/for_each.hpp>

#include "base/vector_kernels.hpp"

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

void Preconditioning::apply(const Vector& v, const Vector& z) const {
  if (general) general->apply(v, z);
  if (diagonal) multiply_elements(*diagonal, v, z);
}

Krylov::Krylov(const Problem& problem, int period)
    : problem_(problem),
      period_(period),
      r_(problem.a.new_product()),
      d_(problem.a.new_operand()),
      iteration_(sizeof(Iteration), r_.device()),
      scratch_(r_.device(), greater(r_.size(), d_.size()), problem.space),
      seen_(std::make_unique<Iteration>()) {
  clear(iteration_);
}

void Krylov::record() {
  for (const auto& part : {std::optional(problem_.a), problem_.m.general, problem_.adjoint}) {
    if (part && !part->recordable()) return;
  }
  loop_.emplace(iteration_, [this] {
    for (int phase = 0; phase < period_; ++phase) step(phase);
  });
}

void Krylov::start(const Goal& goal) {
  if (problem_.row_weights) {
    multiply_elements(*problem_.row_weights, r_, r_);
    weighting_ = norm_of(scratch_, r_) / goal.norm;
  }
  scale_ = scale_towards_one(goal.norm * weighting_);
  gain_ = goal.gain;
  state_ = {};
  log_.clear();
  scale(scale_, r_, r_);
  d_.fill(0);
  for_each(r_.device(), 1,
           Reset{iteration(), goal.limit, goal.target * weighting_ * scale_, gain_});
  begin(goal);
}

void Krylov::advance_to(int64_t count) {
  constexpr std::size_t head = offsetof(Iteration, log);
  for_each(r_.device(), 1, Resume{iteration(), count});
  if (loop_) {
    loop_->run();
  } else {
    int64_t steps = state_.iterations;
    do {
      step(static_cast<int>(steps++ % period_));
      download(iteration_, seen_.get(), head);
    } while (seen_->looping != 0);
  }
  const auto most_entries = static_cast<std::size_t>(count - state_.iterations + period_);
  download(iteration_, seen_.get(), head + most_entries * sizeof(LogEntry));
  state_ = {seen_->stop, seen_->count};
  log_.insert(log_.end(), seen_->log, seen_->log + seen_->logged);
}

void Krylov::finish(const Vector& x) {
  complete(state_);
  with_kernel_type(x.dtype, [&]<class K>(K /*type*/) {
    for_each(x.device(), x.size(), AddCorrection<K>{x.in<K>(), d_.out<K>(), gain_, 1 / scale_});
  });
}

}  // namespace cusk::detail
