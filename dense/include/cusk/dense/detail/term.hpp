#pragma once

#include <initializer_list>
#include <memory>
#include <utility>

#include <cusk/core/detail/untyped_array.hpp>
#include <cusk/dense/detail/operations.hpp>

namespace cusk::detail::dense {

struct Node;

/// An expression without its static type: an immutable tree that shares its arrays.
/// Building one checks shapes and devices, and computes nothing.
class Term {
 public:
  Term(const UntypedArray& array);

  template <Element Number>
  Term(Number value) : Term(dtype_of<Number>(), &value) {}

  explicit Term(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  DType dtype() const;
  const Shape& shape() const;
  std::int64_t size() const;

  /// Its arrays' device, or the current one if it has no array.
  Device device() const;

  const Node& node() const { return *node_; }

 private:
  Term(DType dtype, const void* value);
  std::shared_ptr<const Node> node_;
};

/// A term in a user's hands. It is evaluated early if this thread is about to write to its arrays,
/// because the compiler cannot refuse a named expression in a return statement.
class Deferred {
 public:
  explicit Deferred(Term term);

  const Term& peek() const;

  /// For use at once: later writes are no longer watched.
  const Term& take() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

Term apply(Op op, const Term& x);
Term apply(Op op, const Term& a, const Term& b);
Term where(const Term& condition, const Term& a, const Term& b);
Term cast(const Term& x, DType dtype);

/// Computes the elements into a new contiguous array.
UntypedArray evaluate(const Term& x);

/// Writes `source`, broadcast and converted, through a temporary if it overlaps the target.
void store(const UntypedArray& target, const Term& source);

/// target = target op source.
void update(Op op, const UntypedArray& target, const Term& source);

}  // namespace cusk::detail::dense
