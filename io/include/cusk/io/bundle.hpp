#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <cusk/sparse/csr.hpp>

namespace cusk::detail {

/// An argument that is an array, an expression, a number or a CSR matrix.
struct Storable {
  template <ArrayLike A>
  Storable(A&& array)  // NOLINT(bugprone-forwarding-reference-overload): never a Storable
      : value(std::forward<A>(array).eval().untyped()) {}
  template <Element T>
  Storable(T number) : value(csr::scalar_on(Device::cpu(), number)) {}
  template <class T, class Index>
  Storable(const sparse::Csr<T, Index>& matrix) : value(matrix.untyped()) {}
  explicit Storable(std::variant<UntypedArray, csr::Matrix> untyped) : value(std::move(untyped)) {}

  const UntypedArray* array() const { return std::get_if<UntypedArray>(&value); }
  const csr::Matrix* matrix() const { return std::get_if<csr::Matrix>(&value); }

  std::variant<UntypedArray, csr::Matrix> value;
};

struct NamedStorable {
  std::string name;
  Storable item;
};

}  // namespace cusk::detail

namespace cusk::io {

/// A named set of arrays, numbers and CSR matrices of any types: `{{"u", u}, {"t", 0.5}}`.
/// It holds handles, not copies.
class Bundle {
 public:
  Bundle() = default;
  Bundle(std::initializer_list<detail::NamedStorable> items);

  /// Throws ValueError if the name is empty or taken.
  void add(std::string name, detail::Storable item);

  /// In the order of adding.
  std::vector<std::string> names() const;
  bool contains(std::string_view name) const;

  // The handle itself if the types match, otherwise a copy converted as File::read does.
  template <detail::Element T = double>
  Array<T> array(std::string_view name) const {
    return Array<T>(array_as(name, detail::dtype_of<T>()));
  }
  template <detail::Scalar T = double, sparse::IndexType Index = std::int32_t>
  sparse::Csr<T, Index> csr(std::string_view name) const {
    return sparse::Csr<T, Index>(matrix_as(name, detail::dtype_of<T>(), detail::dtype_of<Index>()));
  }

  // For cusk's own modules.
  const std::vector<detail::NamedStorable>& untyped() const { return items_; }

 private:
  const detail::Storable& at(std::string_view name) const;
  detail::UntypedArray array_as(std::string_view name, detail::DType dtype) const;
  detail::csr::Matrix matrix_as(std::string_view name, detail::DType dtype,
                                detail::DType index_type) const;

  std::vector<detail::NamedStorable> items_;
};

}  // namespace cusk::io
