#pragma once

#include <optional>

#include "direct/balance.hpp"
#include "direct/cudss.hpp"

namespace cusk::detail::direct {

/// Whether cuDSS is there, and likely to beat the host.
bool suits_gpu(const csr::Pattern& a);

/// Chooses cuDSS's form, checks its factors, and keeps its analysis for the next values.
template <class W>
class GpuLu {
 public:
  GpuLu(Pivots pivots, std::size_t memory_limit) : pivots_(pivots), memory_limit_(memory_limit) {}

  /// Null if cuDSS finds no stable factors, or no room for them. Earlier factors are overwritten.
  std::shared_ptr<const Factors<W>> factor(const Balanced<W>& a);

  /// Whether the factors are those of one triangle, which the other matches only in leading digits.
  bool needs_refinement() const { return needs_refinement_; }

 private:
  std::vector<Form> forms_for(const Balanced<W>& a) const;
  bool factors_stably(const sparse::Csr<W>& a);

  Pivots pivots_;
  std::size_t memory_limit_;
  std::shared_ptr<GpuFactors<W>> factors_;
  bool needs_refinement_ = false;

  // What they were analysed for.
  csr::Pattern pattern_;
  Form form_ = Form::general;
};

}  // namespace cusk::detail::direct
