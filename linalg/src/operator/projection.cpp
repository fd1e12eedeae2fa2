#include "operator/projection.hpp"

#include <limits>
#include <string>

#include <cusk/core/creation.hpp>
#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/operands.hpp>

#include "operator/column_dots.hpp"
#include "operator/vector_kernels.hpp"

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

template <class T>
Array<T> rows_of(const linalg::NullSpace& vectors, const std::string& name, int64_t most,
                 int64_t length, int64_t whole_length, Device device) {
  if (!vectors.untyped()) return ones<T>({lesser<int64_t>(whole_length, 1), length}, device);
  const UntypedArray& given = *vectors.untyped();
  require_same_device(name, given.buffer.device(), "the matrix", device);
  const int64_t count = given.shape.size() == 2 ? given.shape[1] : 1;
  if (given.shape.empty() || given.shape.size() > 2 || given.shape[0] != length ||
      count > lesser(whole_length, most)) {
    throw ShapeError(name + " has shape " + to_string(given.shape) + ", but needs up to " +
                     std::to_string(most) + " independent columns of length " +
                     std::to_string(length));
  }
  if (given.dtype.kind == DType::Kind::complex && !is_complex<T>) {
    throw ValueError(name + " is complex, but the matrix is real");
  }
  return Array<T>(csr::converted_values(transpose(given), dtype_of<T>())).reshape({count, length});
}

}  // namespace

template <class T>
Projection<T>::Projection(const linalg::NullSpace& vectors, int64_t length, Device device,
                          const Space& space, const std::string& name, int64_t most)
    : basis_(rows_of<T>(vectors, name, most, length, space.whole_rows(length), device)),
      weights_(sizeof(Wide<Kernel<T>>) * basis_.shape(0), device),
      scratch_(
          std::make_shared<DotsScratch>(device, length, static_cast<int>(basis_.shape(0)), space)) {
  const VectorScratch scratch(device, length, space);
  for (int c = 0; c < basis_.shape(0); ++c) {
    const Array<T> v = basis_(c);
    const double given = norm_of<T>(scratch, v);
    remove(c, v);
    remove(c, v);
    const double left = norm_of<T>(scratch, v);
    if (!(left > 100 * std::numeric_limits<Real<T>>::epsilon() * given)) {
      throw ValueError("vector " + std::to_string(c) + " of " + name +
                       (std::isfinite(given) ? " is zero, or depends on those before it"
                                             : " holds a NaN or an infinity"));
    }
    scale<T>(1 / left, v, v);
  }
}

template <class T>
auto Projection<T>::kernel(int vectors, const Array<T>& v) const {
  return Project<Kernel<T>>{pointer(basis_), v.size(), vectors, pointer(v),
                            pointer_to<Wide<Kernel<T>>>(weights_)};
}

template <class T>
void Projection<T>::remove(int vectors, const Array<T>& v) const {
  if (vectors == 0) return;
  dot_columns(*scratch_, kernel(vectors, v));
  for_each(v.device(), v.size(), kernel(vectors, v), {.backwards = true});
}

template <class T>
const Buffer& Projection<T>::weigh(const Array<T>& v) const {
  if (count() > 0) dot_columns(*scratch_, kernel(count(), v));
  return weights_;
}

template <class T>
void Projection<T>::remove_weighed(const Array<T>& v) const {
  for_each(v.device(), v.size(), kernel(count(), v), {.backwards = true});
}

#define CUSK_INSTANTIATE(T) template class Projection<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
