#pragma once

// Relaxed atomics on 32-bit and 64-bit integers, for algorithms whose result does not depend on the
// order of the threads.

#include <cusk/internal/portable.hpp>

namespace cusk::detail {

template <class Word>
CUSK_HOST_DEVICE Word load_relaxed(Word& word) {
#ifdef __CUDA_ARCH__
  return static_cast<volatile Word&>(word);
#else
  return std::atomic_ref<Word>(word).load(std::memory_order_relaxed);
#endif
}

template <class Word>
CUSK_HOST_DEVICE void store_relaxed(Word& word, Word value) {
#ifdef __CUDA_ARCH__
  static_cast<volatile Word&>(word) = value;
#else
  std::atomic_ref<Word>(word).store(value, std::memory_order_relaxed);
#endif
}

/// Stores `desired` if the word is `expected`, and returns what it was.
template <class Word>
CUSK_HOST_DEVICE Word compare_and_swap(Word& word, Word expected, Word desired) {
#ifdef __CUDA_ARCH__
  using Bits = std::conditional_t<sizeof(Word) == 4, unsigned, unsigned long long>;
  return static_cast<Word>(atomicCAS(reinterpret_cast<Bits*>(&word), static_cast<Bits>(expected),
                                     static_cast<Bits>(desired)));
#else
  std::atomic_ref<Word>(word).compare_exchange_strong(expected, desired, std::memory_order_relaxed);
  return expected;
#endif
}

template <class Word>
CUSK_HOST_DEVICE void raise_to(Word& word, std::type_identity_t<Word> value) {
#ifdef __CUDA_ARCH__
  using Native = std::conditional_t<std::is_same_v<Word, int64_t>, long long, Word>;
  atomicMax(reinterpret_cast<Native*>(&word), static_cast<Native>(value));
#else
  for (Word seen = load_relaxed(word); seen < value;) seen = compare_and_swap(word, seen, value);
#endif
}

}  // namespace cusk::detail
