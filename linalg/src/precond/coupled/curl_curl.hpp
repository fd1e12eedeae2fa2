#pragma once

// Tells a curl-curl system by its many gradients, which it maps nearly to zero. All calls wait.

#include <cusk/internal/matrix_info.hpp>

namespace cusk::detail {

/// Whether most rows add up to about zero. Those of edge elements never do, since each edge has a
/// direction of its own.
bool has_small_row_sums(const SparseOperator& a);

/// About the share of A's modes that are below 1 / degree^2 of the largest, if they are far more
/// than an elliptic system has. Otherwise zero. It takes `degree` products.
double share_of_slow_modes(const SparseOperator& a, int degree = 8);

bool looks_like_curl_curl(const MatrixInfo& a);

}  // namespace cusk::detail
