#pragma once

// Cosine and sine transforms as a real Fourier transform between two kernels.

#include "arrays/workspace.hpp"

namespace cusk::detail::spectral {

struct CosinePass {
  int type;
  bool sine;
  bool orthogonalize;
  double scale;
  std::int64_t outer;
  Shape lengths;  ///< Of the last axes, each at least 2.
};

/// The length of the Fourier transform that this one is a symmetric case of.
inline std::int64_t period_of(int type, bool sine, std::int64_t n) {
  return 2 * (type != 1 ? n : sine ? n + 1 : n - 1);
}

// The arrays are ready for an engine, apart from each other, and not the workspace's.

/// Types 2 and 3, along up to three axes at once, by a transform of the same size.
void run_reordered(const CosinePass& pass, const UntypedArray& in, const UntypedArray& out,
                   Workspace& workspace);

/// Types 1 and 4, along one axis, by a transform of about twice the length.
void run_extended(const CosinePass& pass, const UntypedArray& in, const UntypedArray& out,
                  Workspace& workspace);

}  // namespace cusk::detail::spectral
