#include <algorithm>

#include "eigen_types.hpp"

namespace reference {

Matrix from_triplets(std::int64_t rows, std::int64_t columns,
                     const std::vector<Triplet>& triplets) {
  std::vector<Eigen::Triplet<Complex, std::int64_t>> entries;
  entries.reserve(triplets.size());
  for (const Triplet& t : triplets) entries.emplace_back(t.row, t.column, t.value);
  EigenSparse a(rows, columns);
  a.setFromTriplets(entries.begin(), entries.end());
  return to_matrix(a);
}

Vector diagonal(const Matrix& a, std::int64_t k) {
  Vector result;
  for (std::int64_t i = std::max<std::int64_t>(-k, 0); i < a.rows && i + k < a.columns; ++i) {
    result.push_back(as_eigen(a).coeff(i, i + k));
  }
  return result;
}

Vector multiply(const Matrix& a, const Vector& x) { return to_vector(as_eigen(a) * as_eigen(x)); }

std::vector<double> multiply_magnitudes(const Matrix& a, const Vector& x) {
  const Eigen::VectorXd sizes = as_eigen(x).cwiseAbs();
  const Eigen::VectorXd result = as_eigen(a).cwiseAbs() * sizes;
  return {result.begin(), result.end()};
}

Vector to_dense(const Matrix& a) {
  return to_vector(Eigen::MatrixXcd(as_eigen(a)).reshaped<Eigen::RowMajor>());
}

}  // namespace reference
