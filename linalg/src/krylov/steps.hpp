#pragma once

// How a method's kernels are written, for files listed as KERNELS. One struct holds its pointers,
// among them `it` and `s`, the Iteration and its Scalars. Each step is a tag, with overloads:
//
//     each(Step, i, scalars)   for each element; it may return a term of a sum
//     then(Step, sum)          once, with that sum
//     then(Step)               once, for a step on scalars alone
//
// None of them runs once the iteration has stopped.

#include <cusk/core/creation.hpp>
#include <cusk/internal/dispatch.hpp>

#include "base/vector_reduce.hpp"
#include "krylov/krylov.hpp"
#include "krylov/product.hpp"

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

/// What the methods share, for vectors of type T.
template <class T>
class Method : public Krylov {
 protected:
  Method(const Problem& problem, int period, std::size_t scalar_bytes)
      : Krylov(problem, period),
        r_(Krylov::residual()),
        d_(Krylov::iterate()),
        scalars_(scalar_bytes, problem.a.device()) {
    clear(scalars_);
  }

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the base's vectors, with their type
  const Array<T>& residual() const { return r_; }
  const Array<T>& iterate() const { return d_; }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  Array<T> new_vector() const { return empty<T>(d_.size(), d_.device()); }

  /// For an operator's input: it still runs in the steps after an early stop, and must find
  /// numbers.
  Array<T> new_operand() const { return zeros<T>(d_.size(), d_.device()); }

  /// A vector for M v: v itself for the identity.
  Array<T> preconditioned(const Array<T>& v) const {
    return problem().m.is_identity() ? v : new_operand();
  }

  template <class Scalars>
  Scalars* scalars() const {
    return pointer_to<Scalars>(scalars_);
  }

  Diagonal<Kernel<T>> diagonal() const {
    const auto& factors = this->problem().m.diagonal;
    return {factors ? factors->template in<Kernel<T>>() : nullptr};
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

  void multiply(const FastOperator& a, const ProductVectors<T>& vectors) {
    multiply_and_sum(a, vectors, this->iteration(), this->scratch(), turn());
  }

 private:
  Array<T> r_, d_;
  Buffer scalars_;
  bool backwards_ = true;
};

/// Testing a graph's loop condition costs a third of a small problem's step. But a longer body
/// takes longer to set up, and a general M still runs in the steps after the last.
inline int usual_period(const Problem& problem) { return problem.m.general ? 1 : 4; }

/// Makes the method for the problem's scalar type.
template <template <class> class Typed, class... Arguments>
static KrylovPointer make_typed(const Problem& problem, Arguments... arguments) {
  return with_scalar_type(problem.a.dtype(), [&]<class T>(T /*type*/) -> KrylovPointer {
    return std::make_unique<Typed<T>>(problem, arguments...);
  });
}

}  // namespace cusk::detail
