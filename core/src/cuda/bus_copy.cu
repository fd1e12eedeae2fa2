#include <cusk/internal/bus_copy.hpp>
#include <cusk/internal/for_each.hpp>

namespace cusk::detail {
namespace {

template <class Word>
struct CopyWord {
  const volatile Word* source;  // The host has written it since a cache last saw it.
  Word* target;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { target[i] = source[i]; }
};

template <class Word>
void copy_words(Device device, std::byte* target, const std::byte* source, std::size_t bytes) {
  for_each(device, static_cast<int64_t>(bytes / sizeof(Word)),
           CopyWord<Word>{reinterpret_cast<const Word*>(source), reinterpret_cast<Word*>(target)});
}

}  // namespace

void copy_over_bus(Device device, std::byte* target, const std::byte* source, std::size_t bytes) {
  const uintptr_t bits =
      reinterpret_cast<uintptr_t>(target) | reinterpret_cast<uintptr_t>(source) | bytes;
  if (bits % 8 == 0) return copy_words<uint64_t>(device, target, source, bytes);
  if (bits % 4 == 0) return copy_words<uint32_t>(device, target, source, bytes);
  copy_words<uint8_t>(device, target, source, bytes);
}

}  // namespace cusk::detail
