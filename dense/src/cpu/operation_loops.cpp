#include "cpu/loops.hpp"
#include "cpu/scalar_types.hpp"
#include "portable/comparisons.hpp"

namespace cusk::detail::dense {
namespace {

template <class T, class Function>
void unary(void* output, const void* const* inputs, int count, const int64_t* /*words*/) {
  auto* results = static_cast<decltype(Function{}(T{}))*>(output);
  const auto* x = static_cast<const T*>(inputs[0]);
#pragma omp simd
  for (int i = 0; i < count; ++i) results[i] = Function{}(x[i]);
}

template <class T, class Function>
void binary(void* output, const void* const* inputs, int count, const int64_t* /*words*/) {
  auto* results = static_cast<decltype(Function{}(T{}, T{}))*>(output);
  const auto* a = static_cast<const T*>(inputs[0]);
  const auto* b = static_cast<const T*>(inputs[1]);
#pragma omp simd
  for (int i = 0; i < count; ++i) results[i] = Function{}(a[i], b[i]);
}

constexpr bool works_in(Op op, DType dtype) {
  return dtype != half && accepts(op, dtype) && working_type(op, dtype) == dtype;
}

#define CUSK_FUNCTION_OBJECT(name, rule, domain) \
  struct Call_##name {                           \
    template <class... T>                        \
    auto operator()(T... x) const {              \
      return scalar::name(x...);                 \
    }                                            \
  };
CUSK_UNARY_OPERATIONS(CUSK_FUNCTION_OBJECT)
CUSK_BINARY_FUNCTIONS(CUSK_FUNCTION_OBJECT)

#define CUSK_LOOP_CASE(name, loop)                                                                \
  case Op::name:                                                                                  \
    if constexpr (works_in(Op::name, Tag::dtype)) return loop<typename Tag::Scalar, Call_##name>; \
    break;
#define CUSK_UNARY_CASE(name, rule, domain) CUSK_LOOP_CASE(name, unary)
#define CUSK_BINARY_CASE(name, rule, domain) CUSK_LOOP_CASE(name, binary)

template <class Tag>
Loop loop_in(Op op) {
  switch (op) {
    CUSK_UNARY_OPERATIONS(CUSK_UNARY_CASE)
    CUSK_BINARY_FUNCTIONS(CUSK_BINARY_CASE)
    default: break;
  }
  return nullptr;
}

}  // namespace

Loop operation_loop(Op op, DType dtype) {
  return with_tag(dtype, [op]<class Tag>(Tag /*tag*/) { return loop_in<Tag>(op); });
}

}  // namespace cusk::detail::dense
