#pragma once

#include <memory>
#include <string>

#include <cusk/internal/space.hpp>
#include <cusk/internal/vector.hpp>
#include <cusk/linalg/null_space.hpp>

namespace cusk::detail {

struct DotsScratch;

/// Removes a vector's part in a null space. A shared handle.
class Projection {
 public:
  /// Throws, with the option's name, for vectors of another length or that depend on each other.
  /// Waits.
  Projection(const linalg::NullSpace& vectors, DType dtype, std::int64_t length, Device device,
             const Space& space, const std::string& name = "null_space", std::int64_t most = 1000);

  /// The orthonormal vectors, one in each row.
  const UntypedArray& basis() const { return basis_; }
  int count() const { return static_cast<int>(basis_.shape[0]); }
  Vector vector(int number) const { return subscript(basis_, {to_subscript(number)}); }

  /// Neither waits nor allocates.
  void remove_from(const Vector& v) const { remove(count(), v); }

  /// The two halves of remove_from. The weights are doubles, and their norm is that of the part to
  /// remove.
  const Buffer& weigh(const Vector& v) const;
  void remove_weighed(const Vector& v) const;

 private:
  void weigh(int vectors, const Vector& v) const;
  void subtract(int vectors, const Vector& v) const;
  void remove(int vectors, const Vector& v) const;

  UntypedArray basis_;
  Buffer weights_;
  std::shared_ptr<const DotsScratch> scratch_;
};

}  // namespace cusk::detail
