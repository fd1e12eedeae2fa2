#pragma once

// How a method's kernels are written, for files listed as KERNELS. One struct holds its pointers,
// among them `it` and `s`, the Iteration and its Scalars. Each step is a tag, with overloads:
//
//     each(Step, i, scalars)   for each element; it may return a term of a sum
//     then(Step, sum)          once, with that sum
//     then(Step)               once, for a step on scalars alone
//
// None of them runs once the iteration has stopped.

#include "krylov/krylov.hpp"
#include "krylov/product.hpp"
#include "operator/vector_reduce.hpp"

namespace cusk::detail {

template <class Step, class Kernels>
struct EachElement {
  Kernels k;
  std::remove_pointer_t<decltype(Kernels::s)> scalars{};

  CUSK_HOST_DEVICE bool begin() {
    scalars = *k.s;
    return k.it->running != 0;
  }
  CUSK_HOST_DEVICE auto operator()(int64_t i) const { return k.each(Step{}, i, scalars); }
};

template <class Step, class Kernels>
struct WithSum {
  Kernels k;
  template <class Sum>
  CUSK_HOST_DEVICE void operator()(const Sum& sum) const {
    k.then(Step{}, sum);
  }
};

template <class Step, class Kernels>
struct OnScalars {
  Kernels k;
  CUSK_HOST_DEVICE void operator()(int64_t /*only*/) const {
    if (k.it->running != 0) k.then(Step{});
  }
};

/// A diagonal M, or none.
template <class K>
struct Diagonal {
  const K* factors;

  CUSK_HOST_DEVICE K times(int64_t i, K value) const {
    return factors != nullptr ? factors[i] * value : value;
  }

  /// Returns M v, and writes it into z unless that is v itself or a general M will fill it.
  CUSK_HOST_DEVICE K write(K* z, int64_t i, K value) const {
    if (factors != nullptr) z[i] = value = factors[i] * value;
    return value;
  }
};

template <class T>
class Method : public Krylov<T> {
 protected:
  Method(const Problem<T>& problem, int period, std::size_t scalar_bytes)
      : Krylov<T>(problem, period), scalars_(scalar_bytes, problem.a.device()) {
    clear(scalars_);
  }

  template <class Scalars>
  Scalars* scalars() const {
    return pointer_to<Scalars>(scalars_);
  }

  Diagonal<Kernel<T>> diagonal() const {
    const auto& factors = this->problem().m.diagonal;
    return {factors ? pointer(*factors) : nullptr};
  }

  bool is_general() const { return this->problem().m.general.has_value(); }

  /// Each kernel starts at the end of the vectors where the one before finished, still in cache.
  bool turn() { return backwards_ = !backwards_; }

  template <class Step, class Kernels>
  void update(Step /*step*/, const Kernels& k) {
    for_each(scalars_.device(), this->iterate().size(), EachElement<Step, Kernels>{k},
             Tiling{512, 2, turn()});
  }

  template <class Step, class Kernels>
  void reduce(Step /*step*/, const Kernels& k, int64_t length = -1) {
    reduce_vector(this->scratch(), length < 0 ? this->iterate().size() : length,
                  EachElement<Step, Kernels>{k}, WithSum<Step, Kernels>{k},
                  reduction_tiling.heading(turn()));
  }

  template <class Step, class Kernels>
  void decide(Step /*step*/, const Kernels& k) const {
    for_each(scalars_.device(), 1, OnScalars<Step, Kernels>{k});
  }

  void multiply(const FastOperator<T>& a, const ProductVectors<T>& vectors) {
    multiply_and_sum(a, vectors, this->iteration(), this->scratch(), turn());
  }

 private:
  Buffer scalars_;
  bool backwards_ = true;
};

/// Testing a graph's loop condition costs a third of a small problem's step. But a longer body
/// takes longer to set up, and a general M still runs in the steps after the last.
template <class T>
int usual_period(const Problem<T>& problem) {
  return problem.m.general ? 1 : 4;
}

}  // namespace cusk::detail
