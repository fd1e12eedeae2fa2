#pragma once

// Batches of dense matrices on the host, and checks by residual and orthogonality.

#include <reference/factorizations.hpp>

#include "linalg/systems.hpp"

namespace support {

using reference::DenseMatrix;
using reference::identity;
using Batch = std::vector<DenseMatrix>;

struct Size {
  int64_t count, rows, columns;
};

/// Between them, they reach the kernel for tiny systems, teams of each width, and the vendor.
inline constexpr Size square_sizes[] = {{1, 1, 1},   {5, 3, 3},    {70, 8, 8}, {9, 13, 13},
                                        {1, 20, 20}, {33, 33, 33}, {2, 70, 70}};
inline constexpr Size any_sizes[] = {{1, 1, 1},   {7, 5, 2},  {7, 2, 5},   {9, 13, 13},
                                     {3, 1, 9},   {1, 20, 7}, {34, 34, 9}, {2, 40, 70},
                                     {1, 50, 50}, {1, 140, 5}};

std::string to_string(Size size);

/// What a backward stable routine may leave on a matrix with so many rows, relative to its norm.
template <class T>
double rounding(int64_t rows) {
  return 8 * static_cast<double>(rows + 2) * epsilon<T>;
}

Batch split(const Vector& elements, int64_t rows, int64_t columns);

/// The matrices in the last two axes.
template <class T>
Batch batch_of(const cusk::Array<T>& a) {
  return split(to_reference(a), a.shape(-2), a.shape(-1));
}

/// The vectors in the last axis, each as a diagonal matrix.
template <class T>
Batch diagonals_of(const cusk::Array<T>& values, int64_t rows, int64_t columns) {
  Batch all = split(to_reference(values), 1, values.shape(-1));
  for (DenseMatrix& one : all) one = reference::on_diagonal(one.elements, rows, columns);
  return all;
}

template <class T>
cusk::Array<T> to_device(const Batch& batch) {
  Vector all;
  for (const DenseMatrix& a : batch) all.insert(all.end(), a.elements.begin(), a.elements.end());
  return to_device<T>(all).reshape({std::ssize(batch), batch[0].rows, batch[0].columns});
}

template <class T>
cusk::Array<T> matrix(int64_t columns, const Vector& elements) {
  return to_device<T>(elements).reshape({-1, columns});
}

template <class T>
cusk::Array<T> random_matrices(Size size, Random& random) {
  return to_device<T>(random.vector(size.count * size.rows * size.columns))
      .reshape({size.count, size.rows, size.columns});
}

/// Hermitian, with eigenvalues from one to a few times the size.
template <class T>
cusk::Array<T> definite_matrices(Size size, Random& random) {
  Batch batch = batch_of(random_matrices<T>(size, random));
  for (DenseMatrix& a : batch) a = a * adjoint(a) + identity(size.rows);
  return to_device<T>(batch);
}

/// |actual - expected| <= tolerance |expected|, in the Frobenius norm.
testing::AssertionResult is_near(const DenseMatrix& actual, const DenseMatrix& expected,
                                 double tolerance);

/// |a x - b| <= tolerance |a| |x|.
testing::AssertionResult solves(const DenseMatrix& a, const DenseMatrix& x, const DenseMatrix& b,
                                double tolerance);

testing::AssertionResult has_orthonormal_columns(const DenseMatrix& q, double tolerance);

/// Each value is within `distance` of an expected one that no other takes.
testing::AssertionResult are_among(const Vector& values, Vector expected, double distance);

}  // namespace support
