#pragma once

// Patterns here never depend on values: zeros that are stored, or that cancel, are kept.

#include <reference/sparse.hpp>

namespace reference {

using Indices = std::vector<std::int64_t>;

std::vector<Triplet> triplets_of(const Matrix& a, std::int64_t row_shift = 0,
                                 std::int64_t column_shift = 0);

Matrix transpose(const Matrix& a);
Matrix conjugate(const Matrix& a);
Matrix magnitudes(const Matrix& a);
Matrix scale(Complex factor, const Matrix& a);
Matrix add(const Matrix& a, const Matrix& b);
Matrix multiply_entries(const Matrix& a, const Matrix& b);
Matrix matmul(const Matrix& a, const Matrix& b);
Matrix kron(const Matrix& a, const Matrix& b);
Matrix diagonal_matrix(const Vector& d);

Matrix triangle(const Matrix& a, std::int64_t k, bool lower);
Matrix without_zeros(const Matrix& a);

/// Entry (i, j) is A's (rows[i], columns[j]).
Matrix submatrix(const Matrix& a, const Indices& rows, const Indices& columns);

/// `order` is 1, 2 or infinity.
std::vector<double> row_norms(const Matrix& a, double order);

Vector solve_triangular(const Matrix& a, const Vector& b, bool lower, bool unit_diagonal);

/// Each vertex's weakly connected component, numbered in the order of their first vertices.
Indices components(const Matrix& a);

/// The largest distance of an entry from the diagonal.
std::int64_t bandwidth(const Matrix& a);

}  // namespace reference
