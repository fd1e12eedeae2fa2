#pragma once

#include <complex>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

/// Everything here is complex double, which holds each of cusk's scalars exactly.
namespace reference {

using Complex = std::complex<double>;
using Vector = std::vector<Complex>;

struct Triplet {
  std::int64_t row;
  std::int64_t column;
  Complex value;
};

/// Canonical CSR.
struct Matrix {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<std::int64_t> indptr;
  std::vector<std::int64_t> indices;
  Vector data;
};

Matrix from_triplets(std::int64_t rows, std::int64_t columns, const std::vector<Triplet>& triplets);
Vector diagonal(const Matrix& a, std::int64_t k);
Vector multiply(const Matrix& a, const Vector& x);

/// |A| |x|, which bounds the rounding of each row's sum.
std::vector<double> multiply_magnitudes(const Matrix& a, const Vector& x);

/// The row-major elements.
Vector to_dense(const Matrix& a);

/// The gallery's systems, assembled element by element.
Matrix gallery(const std::string& name, std::int64_t n);
Vector gallery_rhs(std::int64_t rows);

/// Reads a well-formed Matrix Market file. An array's zeros are stored.
Matrix read_matrix_market(const std::filesystem::path& path);

}  // namespace reference
