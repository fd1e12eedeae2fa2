#pragma once

#include <memory>

#include <cusk/sparse/csr.hpp>

#include "direct/factors.hpp"

namespace cusk::detail::direct {

/// cuDSS pivots only within a supernode, so the form decides whether its factors are stable.
enum class Form : std::uint8_t {
  hermitian,     ///< L D L^H, in half the room.
  saddle_point,  ///< The same, and zero pivots are replaced by ones that refinement makes up for.
  general,
  matched,  ///< Large entries are moved to the diagonal first.
};

/// cuDSS's analysis of one pattern, and its factors of the latest values.
template <class W>
class GpuFactors : public Factors<W> {
 public:
  /// `a` has the pattern that was analysed. Throws OutOfMemoryError or DeviceError.
  virtual void factor(const sparse::Csr<W>& a) = 0;
};

/// Only a build with cuDSS defines this. It throws as factor() does, and past the limit.
template <class W>
std::unique_ptr<GpuFactors<W>> analyse_with_cudss(const sparse::Csr<W>& a, Form form,
                                                  std::size_t memory_limit);

}  // namespace cusk::detail::direct
