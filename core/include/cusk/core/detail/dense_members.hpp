#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include <cusk/core/reduce_options.hpp>

// The functions of <cusk/dense.hpp> that are also members.
// clang-format off
#define CUSK_DENSE_MEMBERS(reduction, plain)                                                     \
  reduction(sum, ReduceOptions) reduction(prod, ReduceOptions) reduction(mean, ReduceOptions)    \
  reduction(var, VarOptions) reduction(stddev, VarOptions) reduction(min, ReduceOptions)         \
  reduction(max, ReduceOptions) reduction(argmin, ReduceOptions)                                 \
  reduction(argmax, ReduceOptions) reduction(any, ReduceOptions) reduction(all, ReduceOptions)   \
  plain(cumsum) plain(cumprod) plain(clip) plain(round) plain(real) plain(imag) plain(conj)      \
  plain(dot) plain(trace) plain(diagonal) plain(squeeze) plain(swapaxes) plain(ravel)            \
  plain(flatten) plain(repeat) plain(take) plain(nonzero) plain(argsort)
// clang-format on

namespace cusk::detail {

// Core cannot name those functions, so argument-dependent lookup finds them where they are used.
// Inside a class, the member of the same name would hide them.
#define CUSK_LOOK_UP(name, ...)                         \
  template <class... Arguments>                         \
  auto needs_dense_##name(Arguments&&... arguments) {   \
    return name(std::forward<Arguments>(arguments)...); \
  }
CUSK_DENSE_MEMBERS(CUSK_LOOK_UP, CUSK_LOOK_UP)
#undef CUSK_LOOK_UP

template <class U, class X>
auto needs_dense_astype(X&& x) {
  return astype<U>(std::forward<X>(x));
}

/// An axis argument in its place among the others; in braces it is a list.
template <class A>
concept AxisArgument = std::convertible_to<A, AxisSelection>;
using AxisList = std::initializer_list<std::int64_t>;

#define CUSK_REDUCTION_MEMBER(name, Options, qualifier)                           \
  template <class Unused = void>                                                  \
  auto name(const Options& options = {}) qualifier {                              \
    return needs_dense_##name(static_cast<Self qualifier>(*this), options);       \
  }                                                                               \
  template <AxisArgument A = AxisList>                                            \
  auto name(A axis, const Options& options = {}) qualifier {                      \
    return needs_dense_##name(static_cast<Self qualifier>(*this), axis, options); \
  }
#define CUSK_PLAIN_MEMBER(name, qualifier)                            \
  template <class... Arguments>                                       \
  auto name(Arguments&&... arguments) qualifier {                     \
    return needs_dense_##name(static_cast<Self qualifier>(*this),     \
                              std::forward<Arguments>(arguments)...); \
  }
#define CUSK_REDUCTION_MEMBERS(name, Options) \
  CUSK_REDUCTION_MEMBER(name, Options, const&) CUSK_REDUCTION_MEMBER(name, Options, &&)
#define CUSK_PLAIN_MEMBERS(name) CUSK_PLAIN_MEMBER(name, const&) CUSK_PLAIN_MEMBER(name, &&)

// Braces deduce no type, so a member that takes options names them. Only dense can define this.
template <class Self>
struct DenseOptions;

#define CUSK_OPTIONS_MEMBER(name, Options, qualifier)                       \
  template <class S = Self>                                                 \
  auto name(const typename DenseOptions<S>::Options& options) qualifier {   \
    return needs_dense_##name(static_cast<Self qualifier>(*this), options); \
  }
#define CUSK_OPERAND_MEMBER(name, Options, qualifier)                                           \
  template <class X, class S = Self>                                                            \
  auto name(X&& x, const typename DenseOptions<S>::Options& options) qualifier {                \
    return needs_dense_##name(static_cast<Self qualifier>(*this), std::forward<X>(x), options); \
  }
// clang-format off
#define CUSK_MEMBERS_WITH_OPTIONS(qualifier)                                                   \
  CUSK_OPTIONS_MEMBER(cumsum, Axis, qualifier)   CUSK_OPTIONS_MEMBER(cumprod, Axis, qualifier) \
  CUSK_OPTIONS_MEMBER(squeeze, Axis, qualifier)  CUSK_OPTIONS_MEMBER(argsort, Sort, qualifier) \
  CUSK_OPERAND_MEMBER(take, Index, qualifier)    CUSK_OPERAND_MEMBER(repeat, Axis, qualifier)
// clang-format on

/// Makes `x.sum(1)` mean `sum(x, 1)`, for arrays and expressions alike.
template <class Self>
class DenseMembers {
 public:
  CUSK_DENSE_MEMBERS(CUSK_REDUCTION_MEMBERS, CUSK_PLAIN_MEMBERS)
  CUSK_MEMBERS_WITH_OPTIONS(const&)
  CUSK_MEMBERS_WITH_OPTIONS(&&)

  template <class U>
  auto astype() const& {
    return needs_dense_astype<U>(static_cast<const Self&>(*this));
  }
  template <class U>
  auto astype() && {
    return needs_dense_astype<U>(static_cast<Self&&>(*this));
  }
};

#undef CUSK_REDUCTION_MEMBER
#undef CUSK_PLAIN_MEMBER
#undef CUSK_REDUCTION_MEMBERS
#undef CUSK_PLAIN_MEMBERS
#undef CUSK_OPTIONS_MEMBER
#undef CUSK_OPERAND_MEMBER
#undef CUSK_MEMBERS_WITH_OPTIONS
#undef CUSK_DENSE_MEMBERS

}  // namespace cusk::detail
