#pragma once

// The little that is asked of cuFFT and FFTW. All else is written once, above this.

#include <cstddef>
#include <cstdint>
#include <memory>

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail::spectral {

inline constexpr int max_rank = 3;

/// Of every array that an engine is given. cuFFT needs a complex element's, and FFTW its vectors'.
inline constexpr std::size_t engine_alignment = 16;

enum class Domain : std::uint8_t { complex, from_real, to_real };

/// Unnormalized transforms along the middle axes of a contiguous (outer, lengths..., inner).
/// `lengths` are the signal's, and at least 2. A real transform has no inner axis.
struct Layout {
  Device device = Device::cpu();
  bool single_precision = false;
  Domain domain = Domain::complex;
  bool inverse = false;
  std::int64_t outer = 1;
  Shape lengths{};
  std::int64_t inner = 1;

  friend bool operator==(const Layout&, const Layout&) = default;
};

/// A vendor's plan. Threads and streams may share one, each with a work area of its own.
class Engine {
 public:
  virtual ~Engine() = default;
  virtual std::size_t work_bytes() const = 0;

  /// On the current stream; a recording keeps the plan alive. Only a complex transform may be in
  /// place. One to real values destroys its input, which must be Hermitian.
  virtual void run(const UntypedArray& in, const UntypedArray& out, const Buffer& work) const = 0;
};

/// From the cache, or new.
std::shared_ptr<const Engine> engine_for(const Layout& layout);

std::shared_ptr<const Engine> plan_on_cpu(const Layout& layout);
std::shared_ptr<const Engine> plan_on_gpu(const Layout& layout);

}  // namespace cusk::detail::spectral
