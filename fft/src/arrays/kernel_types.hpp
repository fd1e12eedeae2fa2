#pragma once

#include <cusk/internal/items.hpp>
#include <cusk/internal/portable.hpp>

namespace cusk::detail::spectral {

/// A complex element of an array that is ready for an engine, which a GPU moves in one access.
template <class R>
struct alignas(2 * sizeof(R)) Aligned : Complex<R> {};

template <class Item>
Item* to_write(const UntypedArray& array) {
  return reinterpret_cast<Item*>(array.data());
}

template <class Item>
const Item* to_read(const UntypedArray& array) {
  return reinterpret_cast<const Item*>(array.data_to_read());
}

template <class R>
CUSK_HOST_DEVICE Complex<R> get(const Aligned<R>* address) {
  const Aligned<R> whole = *address;
  return {whole.re, whole.im};
}

template <class R>
CUSK_HOST_DEVICE void put(Aligned<R>* address, Complex<R> value) {
  *address = {value};
}

/// The position of frequency -k among n.
CUSK_HOST_DEVICE int64_t mirror(int64_t k, int64_t n) { return k == 0 ? 0 : n - k; }

/// Takes the fastest index off `item`.
CUSK_HOST_DEVICE int64_t split_off(int64_t& item, int64_t extent) {
  const int64_t index = item % extent;
  item /= extent;
  return index;
}

}  // namespace cusk::detail::spectral
