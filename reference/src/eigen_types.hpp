#pragma once

#include <Eigen/SparseCore>
#include <reference/sparse.hpp>

namespace reference {

using EigenSparse = Eigen::SparseMatrix<Complex, Eigen::RowMajor, std::int64_t>;

inline Eigen::Map<const EigenSparse> as_eigen(const Matrix& a) {
  return {a.rows, a.columns, a.indptr.back(), a.indptr.data(), a.indices.data(), a.data.data()};
}

inline Eigen::Map<const Eigen::VectorXcd> as_eigen(const Vector& x) {
  return {x.data(), static_cast<Eigen::Index>(x.size())};
}

inline Matrix to_matrix(const EigenSparse& given) {
  EigenSparse a = given;
  a.makeCompressed();
  return {a.rows(),
          a.cols(),
          {a.outerIndexPtr(), a.outerIndexPtr() + a.rows() + 1},
          {a.innerIndexPtr(), a.innerIndexPtr() + a.nonZeros()},
          {a.valuePtr(), a.valuePtr() + a.nonZeros()}};
}

inline Vector to_vector(const Eigen::VectorXcd& x) { return {x.begin(), x.end()}; }

}  // namespace reference
