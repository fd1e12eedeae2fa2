#pragma once

// How an operator sees changes to the matrix that it was made from.

#include <cstdint>
#include <memory>

#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail::csr {

/// A matrix in any format, as it is now. Threads may share it.
class CurrentMatrix {
 public:
  virtual ~CurrentMatrix() = default;

  /// In CSR. Does not wait.
  virtual Matrix get() const = 0;

  /// Changes when the matrix has moved to other arrays.
  virtual std::int64_t version() const { return 0; }
};

using SharedCurrent = std::shared_ptr<const CurrentMatrix>;

/// These plan a conversion, and repeat it on the values at each get(). The first waits.
SharedCurrent follow(const Triplets& a);
SharedCurrent follow(const Blocks& a);
SharedCurrent follow_transpose(const Matrix& a);

/// The operators that were made from one Csr handle. They follow it when `+=` and the like give it
/// new arrays, which its copies do not. They stay with the old matrix when `=` rebinds it.
///
/// A copy that ends unchanged, as a parameter does, leaves its followers to its original.
class Followers {
 public:
  Followers();
  ~Followers();
  Followers(const Followers& original);
  Followers(Followers&& other) noexcept = default;
  Followers& operator=(Followers other) noexcept;

  /// `a` is the handle's matrix.
  SharedCurrent add(const Matrix& a) const;
  void move_to(const Matrix& a);

 private:
  class Latest;
  mutable std::shared_ptr<Latest> latest_;  // After a move, null until the next add().
  std::weak_ptr<Latest> original_;
  std::int64_t version_of_original_ = 0;
};

}  // namespace cusk::detail::csr
