#include "krylov/cg.hpp"

#include <algorithm>
#include <cmath>

namespace cusk::detail {
namespace {

// Testing a graph's loop condition costs a third of a small problem's step, but a longer body
// takes longer to set up.
constexpr int steps_per_test = 4;

}  // namespace

template <class T>
Cg<T>::Cg(const FastOperator<T>& a, std::optional<Array<T>> inverse_diagonal, std::int64_t rows,
          Device device)
    : a_(a), work_{empty<T>(rows, device),        empty<T>(rows, device),
                   empty<T>(rows, device),        empty<T>(rows, device),
                   std::move(inverse_diagonal),   Buffer(sizeof(CgScalars), device),
                   ReductionScratch(device, rows)} {
  if (!a_.recordable()) return;
  loop_.emplace(work_.scalars, [this] {
    for (int i = 0; i < steps_per_test; ++i) step(i % 2 == 1);
  });
}

// Each kernel starts at the end of the vectors where the one before finished.
template <class T>
void Cg<T>::step(bool backwards) const {
  CgSteps<T>::update_direction(work_, backwards);
  CgSteps<T>::find_step_length(work_, a_, !backwards);
  CgSteps<T>::update_residual(work_, backwards);
}

template <class T>
void Cg<T>::start(double norm, double target) {
  // A power of two brings r near one without rounding, so no dot product leaves the range.
  scale_ = std::ldexp(1.0, -std::clamp(std::ilogb(norm), -1020, 1020));
  CgSteps<T>::start(work_, scale_, target * scale_);
}

template <class T>
typename Cg<T>::Standing Cg<T>::advance_to(std::int64_t count) {
  CgSteps<T>::resume(work_, count);
  Iteration iteration{};
  do {
    if (loop_) {
      loop_->run();
    } else {
      step(false);
    }
    iteration = download<Iteration>(work_.scalars);
  } while (iteration.running != 0);
  return {iteration.stop, iteration.count, std::sqrt(iteration.residual_squared) / scale_};
}

template <class T>
const Array<T>& Cg<T>::iterate_from(const Array<const T>& x) {
  CgSteps<T>::form_iterate(work_, x, scale_);
  return work_.p;
}

#define CUSK_INSTANTIATE(T) template class Cg<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
