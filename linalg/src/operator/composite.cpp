// Operators that are made of others. Each product takes its intermediate vectors from the pool, so
// that threads can share an operator, and one operand can occur twice.

#include "operator/composite.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <cusk/core/stream.hpp>
#include <cusk/dense.hpp>
#include <cusk/internal/dispatch.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/operator.hpp>
#include <cusk/linalg/operator_algebra.hpp>

#include "base/vector_kernels.hpp"

namespace cusk {
namespace detail {
namespace {

using linalg::LinearOperator;

using Operands = std::vector<SharedOperator>;

class Composite : public Operator {
 public:
  Composite(const Shape& shape, DType dtype, Device device, Operands operands)
      : Operator(shape, dtype, device), operands_(std::move(operands)) {
    for (const SharedOperator& operand : operands_) {
      require_same_device("an operand", operand->device(), "the first operand", device);
      shapes_.push_back(operand->shape());
    }
  }

  bool is_function() const final { return true; }

  bool recordable() const final {
    return std::ranges::all_of(operands_, [](auto& a) { return a->recordable(); });
  }

  int64_t generation() const final {
    int64_t sum = 0;
    for (const SharedOperator& a : operands_) sum += a->generation();
    return sum;
  }

  SharedOperator adjoint() const final {
    Operands adjoints;
    for (const SharedOperator& a : operands_) {
      auto adjoint = a->adjoint();
      if (!adjoint) return nullptr;
      adjoints.push_back(std::move(adjoint));
    }
    return adjoint_from(std::move(adjoints));
  }

 protected:
  /// Takes the operands' adjoints, in the operands' order.
  virtual SharedOperator adjoint_from(Operands adjoints) const = 0;

  /// An update may have given a preconditioner or factors another matrix.
  const Operator& operand(std::size_t i) const {
    const SharedOperator& a = operands_[i];
    if (a->shape() != shapes_[i] || a->device() != device()) {
      throw ShapeError(fmt::format("an operand had shape {} on {}, but now has {} on {}",
                                   to_string(shapes_[i]), to_string(device()),
                                   to_string(a->shape()), to_string(a->device())));
    }
    return *a;
  }

 private:
  Operands operands_;
  std::vector<Shape> shapes_;
};

class Identity final : public Composite {
 public:
  Identity(int64_t n, DType dtype, Device device) : Composite({n, n}, dtype, device, {}) {}
  void apply(const Vector& x, const Vector& y) const override { y.assign(x); }

 private:
  SharedOperator adjoint_from(Operands /*adjoints*/) const override {
    return std::make_shared<Identity>(*this);
  }
};

class Scaled final : public Composite {
 public:
  Scaled(std::complex<double> factor, const SharedOperator& a)
      : Composite(a->shape(), a->dtype(), a->device(), {a}), factor_(factor) {}

  void apply(const Vector& x, const Vector& y) const override {
    operand(0).apply(x, y);
    if (std::imag(factor_) == 0) return scale(std::real(factor_), y, y);
    with_type_among<std::complex<float>, std::complex<double>>(
        dtype(), [&]<class T>(T /*type*/) { Array<T>{y} *= T(factor_); });
  }

 private:
  SharedOperator adjoint_from(Operands adjoints) const override {
    return std::make_shared<Scaled>(std::conj(factor_), adjoints[0]);
  }

  std::complex<double> factor_;
};

class Product final : public Composite {
 public:
  Product(const SharedOperator& a, const SharedOperator& b)
      : Composite({a->shape()[0], b->shape()[1]}, a->dtype(), a->device(), {a, b}) {}

  void apply(const Vector& x, const Vector& y) const override {
    operand(0).apply(product_with(operand(1), x), y);
  }

 private:
  SharedOperator adjoint_from(Operands adjoints) const override {
    return std::make_shared<Product>(adjoints[1], adjoints[0]);
  }
};

class ConcurrentSum final : public Composite {
 public:
  ConcurrentSum(const SharedOperator& a, const SharedOperator& b)
      : Composite(a->shape(), a->dtype(), a->device(), {a, b}) {}

  void apply(const Vector& x, const Vector& y) const override {
    const Vector first = [&] {
      // Outside a graph, the host's launches set the pace of small kernels.
      std::optional<StreamScope> branch;
      if (recording_number() != 0) branch.emplace(Stream(device()));
      return product_with(operand(0), x);
    }();
    operand(1).apply(x, y);
    add_scaled(y, 1, first, y);
  }

 private:
  SharedOperator adjoint_from(Operands adjoints) const override {
    return std::make_shared<ConcurrentSum>(adjoints[0], adjoints[1]);
  }
};

struct Place {
  Slice rows, columns;
  int64_t block_row, block_column;
};

/// Operands at places in one matrix. Those at the same place add up, so this serves for sums too.
/// Every row and every column has one.
class Blocks final : public Composite {
 public:
  Blocks(const Shape& shape, const Operands& operands, std::vector<Place> places)
      : Composite(shape, operands[0]->dtype(), operands[0]->device(), operands),
        places_(std::move(places)) {}

  void apply(const Vector& x, const Vector& y) const override {
    std::vector<bool> is_written(places_.size());
    for (std::size_t i = 0; i < places_.size(); ++i) {
      const Place& place = places_[i];
      const Vector rows = y(place.rows);
      if (is_written[place.block_row]) {
        add_scaled(rows, 1, product_with(operand(i), x(place.columns)), rows);
      } else {
        operand(i).apply(x(place.columns), rows);
        is_written[place.block_row] = true;
      }
    }
  }

 private:
  SharedOperator adjoint_from(Operands adjoints) const override {
    std::vector<Place> turned;
    turned.reserve(places_.size());
    for (const Place& place : places_) {
      turned.push_back({place.columns, place.rows, place.block_column, place.block_row});
    }
    return std::make_shared<Blocks>(Shape(shape()[1], shape()[0]), adjoints, turned);
  }

  std::vector<Place> places_;
};

// The lengths of a block operator's rows or columns of blocks, as its blocks give them.
class Partition {
 public:
  Partition(std::string_view line, std::size_t count) : line_(line), lengths_(count) {}

  void note(std::size_t place, int64_t length) {
    if (lengths_[place].value_or(length) != length) {
      throw ShapeError(fmt::format("the blocks in {0} {1} have both {2} and {3} {0}s", line_, place,
                                   *lengths_[place], length));
    }
    lengths_[place] = length;
  }

  /// Where each starts, and then the total.
  std::vector<int64_t> starts() const {
    std::vector<int64_t> all{0};
    for (const auto& length : lengths_) {
      if (!length) {
        throw ValueError(fmt::format("all blocks in {} {} are empty, so its size is not known",
                                     line_, all.size() - 1));
      }
      all.push_back(all.back() + *length);
    }
    return all;
  }

 private:
  std::string_view line_;
  std::vector<std::optional<int64_t>> lengths_;
};

template <class T>
SharedOperator operand_of(const LinearOperator<T>& a) {
  require_one_process(a.implementation(), "an operand");
  return a.shared();
}

}  // namespace

SharedOperator sum_of(const SharedOperator& a, const SharedOperator& b) {
  const Place whole{slice(), slice(), 0, 0};
  return std::make_shared<Blocks>(a->shape(), Operands{a, b}, std::vector{whole, whole});
}

SharedOperator concurrent_sum_of(const SharedOperator& a, const SharedOperator& b) {
  return std::make_shared<ConcurrentSum>(a, b);
}

Vector product_with(const Operator& a, const Vector& x) {
  Vector y = Vector::empty(a.dtype(), a.shape()[0], a.device());
  a.apply(x, y);
  return y;
}

SharedOperator product_of(std::initializer_list<SharedOperator> factors) {
  SharedOperator all;
  for (const SharedOperator& next : factors) {
    all = all ? std::make_shared<Product>(all, next) : next;
  }
  return all;
}

SharedOperator scaled_by(std::complex<double> factor, const SharedOperator& a) {
  return std::make_shared<Scaled>(factor, a);
}

template <class T>
LinearOperator<T> operator_sum(const LinearOperator<T>& a, const LinearOperator<T>& b) {
  if (a.shape() != b.shape()) {
    throw ShapeError(fmt::format("operators of shapes {} and {} cannot be added",
                                 to_string(a.shape()), to_string(b.shape())));
  }
  return {Unchecked{}, sum_of(operand_of(a), operand_of(b))};
}

template <class T>
LinearOperator<T> scaled_operator(T factor, const LinearOperator<T>& a) {
  return {Unchecked{}, scaled_by(factor, operand_of(a))};
}

template <class T>
LinearOperator<T> operator_product(const LinearOperator<T>& a, const LinearOperator<T>& b) {
  if (a.shape(1) != b.shape(0)) {
    throw ShapeError(fmt::format("operators of shapes {} and {} cannot be multiplied",
                                 to_string(a.shape()), to_string(b.shape())));
  }
  return {Unchecked{}, product_of({operand_of(a), operand_of(b)})};
}

}  // namespace detail

namespace linalg {

template <detail::Scalar T>
LinearOperator<T> identity_operator(std::int64_t n, Device device) {
  if (n < 0) throw ShapeError(fmt::format("an identity cannot have {} rows", n));
  return {detail::Unchecked{},
          std::make_shared<detail::Identity>(n, detail::dtype_of<T>(), device)};
}

template <detail::Scalar T>
LinearOperator<T> block_operator(
    const std::vector<std::vector<std::optional<LinearOperator<T>>>>& blocks) {
  if (blocks.empty()) throw ValueError("a block operator needs at least one block");
  detail::Partition rows("row", blocks.size());
  detail::Partition columns("column", blocks[0].size());
  detail::Operands operands;
  std::vector<std::pair<std::int64_t, std::int64_t>> indices;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (blocks[i].size() != blocks[0].size()) {
      throw ShapeError(fmt::format("row {} has {} blocks, but row 0 has {}", i, blocks[i].size(),
                                   blocks[0].size()));
    }
    for (std::size_t j = 0; j < blocks[i].size(); ++j) {
      const auto& block = blocks[i][j];
      if (!block) continue;
      rows.note(i, block->shape(0));
      columns.note(j, block->shape(1));
      operands.push_back(detail::operand_of(*block));
      indices.emplace_back(i, j);
    }
  }
  const std::vector<std::int64_t> tops = rows.starts();
  const std::vector<std::int64_t> lefts = columns.starts();
  std::vector<detail::Place> places;
  places.reserve(indices.size());
  for (const auto& [i, j] : indices) {
    places.push_back({slice(tops[i], tops[i + 1]), slice(lefts[j], lefts[j + 1]), i, j});
  }
  return {detail::Unchecked{},
          std::make_shared<detail::Blocks>(Shape(tops.back(), lefts.back()), operands, places)};
}

}  // namespace linalg

#define CUSK_INSTANTIATE(T)                                                                        \
  template linalg::LinearOperator<T> detail::operator_sum(const linalg::LinearOperator<T>&,        \
                                                          const linalg::LinearOperator<T>&);       \
  template linalg::LinearOperator<T> detail::scaled_operator(T, const linalg::LinearOperator<T>&); \
  template linalg::LinearOperator<T> detail::operator_product(const linalg::LinearOperator<T>&,    \
                                                              const linalg::LinearOperator<T>&);   \
  template linalg::LinearOperator<T> linalg::identity_operator(std::int64_t, Device);              \
  template linalg::LinearOperator<T> linalg::block_operator(                                       \
      const std::vector<std::vector<std::optional<linalg::LinearOperator<T>>>>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk
