#include "factor/checks.hpp"

#include <algorithm>

namespace support {
namespace {

testing::AssertionResult is_within(double error, double allowed) {
  if (error <= allowed) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the error is " << error << ", and may be " << allowed;
}

}  // namespace

std::string to_string(Size size) {
  return testing::PrintToString(std::vector{size.count, size.rows, size.columns});
}

Batch split(const Vector& elements, int64_t rows, int64_t columns) {
  Batch batch;
  for (auto next = elements.begin(); next != elements.end(); next += rows * columns) {
    batch.push_back({rows, columns, {next, next + rows * columns}});
  }
  return batch;
}

testing::AssertionResult is_near(const DenseMatrix& actual, const DenseMatrix& expected,
                                 double tolerance) {
  return is_within(frobenius(actual - expected), tolerance * frobenius(expected));
}

testing::AssertionResult solves(const DenseMatrix& a, const DenseMatrix& x, const DenseMatrix& b,
                                double tolerance) {
  return is_within(frobenius(a * x - b), tolerance * frobenius(a) * frobenius(x));
}

testing::AssertionResult has_orthonormal_columns(const DenseMatrix& q, double tolerance) {
  return is_near(adjoint(q) * q, identity(q.columns), tolerance);
}

testing::AssertionResult are_among(const Vector& values, Vector expected, double distance) {
  for (const Complex value : values) {
    const auto nearest = std::ranges::min_element(
        expected, {}, [value](Complex other) { return std::abs(other - value); });
    if (nearest == expected.end()) return testing::AssertionFailure() << "there are too many";
    if (!(std::abs(*nearest - value) <= distance)) {
      return is_within(std::abs(*nearest - value), distance)
             << ": " << value << " for " << *nearest;
    }
    expected.erase(nearest);
  }
  return testing::AssertionSuccess();
}

}  // namespace support
