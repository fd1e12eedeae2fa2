#pragma once

#include <memory>
#include <string>

#include <cusk/internal/space.hpp>
#include <cusk/linalg/null_space.hpp>

namespace cusk::detail {

struct DotsScratch;

/// Removes a vector's part in a null space. A shared handle.
template <class T>
class Projection {
 public:
  /// Throws, with the option's name, for vectors of another length or that depend on each other.
  /// Waits.
  Projection(const linalg::NullSpace& vectors, std::int64_t length, Device device,
             const Space& space, const std::string& name = "null_space", std::int64_t most = 1000);

  /// Orthonormal rows.
  const Array<T>& basis() const { return basis_; }

  /// Neither waits nor allocates.
  void remove_from(const Array<T>& v) const { remove(count(), v); }

  /// Its two halves. The weights are doubles, and their norm is that of the part to remove.
  const Buffer& weigh(const Array<T>& v) const;
  void remove_weighed(const Array<T>& v) const;

 private:
  int count() const { return static_cast<int>(basis_.shape(0)); }
  auto kernel(int vectors, const Array<T>& v) const;
  void remove(int vectors, const Array<T>& v) const;

  Array<T> basis_;
  Buffer weights_;
  std::shared_ptr<const DotsScratch> scratch_;
};

}  // namespace cusk::detail
