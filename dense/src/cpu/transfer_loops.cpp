// The loops that convert, select and move elements.

#include <cstring>

#include "cpu/loops.hpp"
#include "cpu/scalar_types.hpp"
#include "portable/comparisons.hpp"

namespace cusk::detail::dense {
namespace {

template <class To, class From>
void convert(void* output, const void* const* inputs, int count, const int64_t* /*words*/) {
  // By bytes, because the output may be the input under another type.
  auto* to = static_cast<std::byte*>(output);
  const auto* from = static_cast<const std::byte*>(inputs[0]);
#pragma omp simd
  for (int i = 0; i < count; ++i) {
    From value{};
    std::memcpy(&value, from + i * sizeof(From), sizeof value);
    const To result = scalar::cast<To>(value);
    std::memcpy(to + i * sizeof(To), &result, sizeof result);
  }
}

template <class T>
void choose(void* output, const void* const* inputs, int count, const int64_t* /*words*/) {
  const auto* condition = static_cast<const bool*>(inputs[0]);
  const auto* a = static_cast<const T*>(inputs[1]);
  const auto* b = static_cast<const T*>(inputs[2]);
  // Selecting the address leaves no branch to mispredict.
  for (int i = 0; i < count; ++i) static_cast<T*>(output)[i] = (condition[i] ? a : b)[i];
}

template <class T>
void gather_tile(void* output, const void* const* inputs, int count, const int64_t* words) {
  const auto* table = scalar::from_bytes<const T*>(words[0]);
  const auto* offsets = static_cast<const int64_t*>(inputs[0]);
  for (int i = 0; i < count; ++i) static_cast<T*>(output)[i] = table[offsets[i]];
}

template <class T, bool AfterEqual>
void search(void* output, const void* const* inputs, int count, const int64_t* words) {
  const auto* table = scalar::from_bytes<const T*>(words[0]);
  const auto* values = static_cast<const T*>(inputs[0]);
  for (int i = 0; i < count; ++i) {
    static_cast<int64_t*>(output)[i] = scalar::search<AfterEqual>(table, words[1], values[i]);
  }
}

template <class T>
void move(void* to, int64_t to_step, const void* from, int64_t from_step, int count) {
  for (int i = 0; i < count; ++i) {
    std::memcpy(static_cast<T*>(to) + i * to_step, static_cast<const T*>(from) + i * from_step,
                sizeof(T));
  }
}

}  // namespace

Loop cast_loop(DType to, DType from) {
  return with_tag(to, [from]<class To>(To /*tag*/) {
    return with_tag(from, []<class From>(From /*tag*/) -> Loop {
      return convert<typename To::Scalar, typename From::Scalar>;
    });
  });
}

Loop selection_loop(Op op, DType dtype) {
  return with_tag(dtype, [op]<class Tag>(Tag /*tag*/) -> Loop {
    using T = typename Tag::Scalar;
    if constexpr (Tag::dtype != half) {
      if (op == Op::search_left) return search<T, false>;
      if (op == Op::search_right) return search<T, true>;
    }
    return op == Op::where ? choose<T> : gather_tile<T>;
  });
}

Move move_loop(DType dtype) {
  return with_tag(dtype, []<class Tag>(Tag /*tag*/) -> Move { return move<typename Tag::Scalar>; });
}

void convert_scalar(ScalarBytes& to, DType to_type, const ScalarBytes& from, DType from_type) {
  const void* input = from.data();
  cast_loop(to_type, from_type)(to.data(), &input, 1, nullptr);
}

}  // namespace cusk::detail::dense
