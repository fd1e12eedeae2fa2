#include "base/projection.hpp"

#include <string>

#include <cusk/core/creation.hpp>
#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/operands.hpp>

#include "base/column_dots.hpp"
#include "base/vector_kernels.hpp"

namespace cusk::detail {
namespace {

template <class K>
struct Project {
  static constexpr int group = 1;
  static constexpr int vectors = 1;
  const K* basis;
  int64_t length;
  int columns;
  K* v;
  Wide<K>* weights;

  CUSK_HOST_DEVICE int count() const { return columns; }
  CUSK_HOST_DEVICE const K* column(int c) const { return basis + c * length; }
  CUSK_HOST_DEVICE const K* vector(int /*only*/) const { return v; }
  CUSK_HOST_DEVICE void store(int c, int /*only*/, Wide<K> sum) const { weights[c] = sum; }

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    auto rest = convert<Wide<K>>(v[i]);
    for (int c = 0; c < columns; ++c) rest = rest - weights[c] * convert<Wide<K>>(column(c)[i]);
    v[i] = convert<K>(rest);
  }
};

template <class K>
Project<K> projection_of(const Vector& v, const Vector& basis, int vectors, const Buffer& weights) {
  return {basis.in<K>(), v.size(), vectors, v.out<K>(), pointer_to<Wide<K>>(weights)};
}

UntypedArray rows_of(const linalg::NullSpace& vectors, DType dtype, const std::string& name,
                     int64_t most, int64_t length, int64_t whole_length, Device device) {
  if (!vectors.untyped()) {
    Vector constant = allocate(dtype, {lesser<int64_t>(whole_length, 1), length}, device);
    constant.fill(1);
    return constant;
  }
  const UntypedArray& given = *vectors.untyped();
  require_same_device(name, given.buffer.device(), "the matrix", device);
  const int64_t count = given.shape.size() == 2 ? given.shape[1] : 1;
  if (given.shape.empty() || given.shape.size() > 2 || given.shape[0] != length ||
      count > lesser(whole_length, most)) {
    throw ShapeError(name + " has shape " + to_string(given.shape) + ", but needs up to " +
                     std::to_string(most) + " independent columns of length " +
                     std::to_string(length));
  }
  if (is_complex_type(given.dtype) && !is_complex_type(dtype)) {
    throw ValueError(name + " is complex, but the matrix is real");
  }
  return reshape(csr::converted_values(transpose(given), dtype), {count, length});
}

}  // namespace

Projection::Projection(const linalg::NullSpace& vectors, DType dtype, int64_t length, Device device,
                       const Space& space, const std::string& name, int64_t most)
    : basis_(rows_of(vectors, dtype, name, most, length, space.whole_rows(length), device)),
      weights_(sizeof(double) * (is_complex_type(dtype) ? 2 : 1) * count(), device),
      scratch_(std::make_shared<DotsScratch>(device, length, count(), space)) {
  const VectorScratch scratch(device, length, space);
  for (int c = 0; c < count(); ++c) {
    const Vector v = vector(c);
    const double given = norm_of(scratch, v);
    remove(c, v);
    remove(c, v);
    const double left = norm_of(scratch, v);
    if (!(left > 100 * epsilon_for(dtype) * given)) {
      throw ValueError("vector " + std::to_string(c) + " of " + name +
                       (std::isfinite(given) ? " is zero, or depends on those before it"
                                             : " holds a NaN or an infinity"));
    }
    scale(1 / left, v, v);
  }
}

void Projection::weigh(int vectors, const Vector& v) const {
  if (vectors == 0) return;
  with_kernel_type(v.dtype, [&]<class K>(K /*type*/) {
    dot_columns(*scratch_, projection_of<K>(v, basis_, vectors, weights_));
  });
}

void Projection::subtract(int vectors, const Vector& v) const {
  if (vectors == 0) return;
  with_kernel_type(v.dtype, [&]<class K>(K /*type*/) {
    for_each(v.device(), v.size(), projection_of<K>(v, basis_, vectors, weights_),
             {.backwards = true});
  });
}

void Projection::remove(int vectors, const Vector& v) const {
  weigh(vectors, v);
  subtract(vectors, v);
}

const Buffer& Projection::weigh(const Vector& v) const {
  weigh(count(), v);
  return weights_;
}

void Projection::remove_weighed(const Vector& v) const { subtract(count(), v); }

}  // namespace cusk::detail
