#pragma once

#include <mutex>

#include <cusk/linalg/factorizations.hpp>

#include "direct/gpu_lu.hpp"
#include "direct/host_lu.hpp"

namespace cusk::detail::direct {

/// A matrix's balanced copy and its factors: on its GPU where that works, and else on the host.
template <class W>
class Lu {
 public:
  Lu(Pivots pivots, MemoryLimit memory_limit)
      : pivots_(pivots),
        memory_limit_(memory_limit),
        host_(pivots, memory_limit),
        gpu_(pivots, memory_limit.bytes) {}

  void factor(const csr::Matrix& a);
  void forget_factors();

  /// Throws if the last factoring failed.
  const Factors<W>& factors() const;
  Device device() const { return balanced_ ? balanced_->matrix.device() : Device::cpu(); }

  /// In place, for a contiguous x on any device. With `refines`, returns the residual's share of b,
  /// as scaled. Threads may call this at once.
  double solve(const Array<W>& x, linalg::Trans trans, bool refines) const;

 private:
  double solve_balanced(const Array<W>& x, bool is_adjoint, bool refines) const;
  const sparse::Csr<W>& adjoint() const;
  const Lu& of_adjoint() const;

  Pivots pivots_;
  MemoryLimit memory_limit_;
  HostLu<W> host_;
  GpuLu<W> gpu_;
  std::optional<Balanced<W>> balanced_;
  std::shared_ptr<const Factors<W>> factors_;

  // The rows and entries of the last matrix that only the host could factor.
  std::pair<std::int64_t, std::int64_t> left_to_host_{};

  // Of the balanced matrix, made at their first use.
  mutable std::mutex mutex_;
  mutable std::optional<sparse::Csr<W>> adjoint_;
  mutable std::unique_ptr<Lu> of_adjoint_;
};

}  // namespace cusk::detail::direct
