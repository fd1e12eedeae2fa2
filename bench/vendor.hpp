#pragma once

#include <functional>

#include <cusk/sparse.hpp>

namespace bench {

enum class VendorAlgorithm { csr_fast, csr_repeatable, sliced_ell };

/// A call that computes y = A x with cuSPARSE, after all the preparation that cuSPARSE offers.
/// Empty if sliced ELL would need more than four times the entries.
std::function<void()> vendor_product(VendorAlgorithm algorithm, const cusk::sparse::Csr<double>& a,
                                     const cusk::Array<double>& x, const cusk::Array<double>& y);

/// The same for Y = A X, by CUSPARSE_SPMM_CSR_ALG1, 2 or 3. Both are row-major or column-major.
std::function<void()> vendor_columns_product(int algorithm, const cusk::sparse::Csr<double>& a,
                                             const cusk::Array<double>& x,
                                             const cusk::Array<double>& y);

}  // namespace bench
