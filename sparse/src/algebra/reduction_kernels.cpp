#include <string>

#include <cusk/internal/csr_inspect.hpp>
#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/reduce_ranges.hpp>
#include <cusk/internal/step.hpp>
#include <cusk/internal/symmetry_marks.hpp>
#include <cusk/sparse/reductions.hpp>

namespace cusk::detail::csr {
namespace {

enum class Order : std::uint8_t { one, two, infinity };

// Every norm at once. The squares are of magnitudes over the largest, so they cannot overflow.
struct Sizes {
  double total = 0;
  double largest = 0;
  double squares = 0;

  friend CUSK_HOST_DEVICE Sizes operator+(Sizes a, Sizes b) {
    const Sizes high = a.largest < b.largest ? b : a;
    const Sizes low = a.largest < b.largest ? a : b;
    const double ratio = low.largest == high.largest ? 1 : low.largest / high.largest;
    return {a.total + b.total, high.largest, high.squares + low.squares * ratio * ratio};
  }

  CUSK_HOST_DEVICE double norm(Order order) const {
    if (order == Order::one || std::isnan(total)) return total;
    return order == Order::two ? largest * std::sqrt(squares) : largest;
  }
};

template <class K>
struct SizeOf {
  const K* values;
  CUSK_HOST_DEVICE Sizes operator()(int64_t k) const {
    const double size = magnitude(values[k]);
    return {size, size, 1};
  }
};

// The result is float or double, whatever the entries are.
struct StoreNorm {
  Order order;
  void* norms;
  bool is_single;

  CUSK_HOST_DEVICE void store(int64_t i, const Sizes& sizes) const {
    if (is_single) {
      static_cast<float*>(norms)[i] = static_cast<float>(sizes.norm(order));
    } else {
      static_cast<double*>(norms)[i] = sizes.norm(order);
    }
  }
  CUSK_HOST_DEVICE void operator()(const Sizes& sizes) const { store(0, sizes); }
};

template <class K>
struct RowNorms : StoreNorm {
  Indices indptr;
  SizeOf<K> size_of;
  CUSK_HOST_DEVICE Span span(int64_t row) const { return {indptr[row], indptr[row + 1]}; }
  CUSK_HOST_DEVICE Sizes term(int64_t /*row*/, int64_t k) const { return size_of(k); }
};

template <class K>
struct Widened {
  const K* values;
  CUSK_HOST_DEVICE Wide<K> operator()(int64_t k) const { return convert<Wide<K>>(values[k]); }
};

template <class K>
struct StoreRounded {
  K* result;
  CUSK_HOST_DEVICE void operator()(Wide<K> sum) const { *result = convert<K>(sum); }
};

template <class K>
struct DiffersFromMirror {
  PatternView a;
  Indices rows;
  const K* values;
  bool conjugated;
  sparse::SymmetryOptions allowed;

  CUSK_HOST_DEVICE bool operator()(int64_t k) const {
    const int64_t position = a.find(a.indices[k], rows[k]);
    const K stored = position < 0 ? K{} : values[position];
    const auto mirror = convert<Wide<K>>(conjugated ? conjugate_of(stored) : stored);
    const auto entry = convert<Wide<K>>(values[k]);
    if (entry == mirror) return false;
    const double bound = allowed.atol + allowed.rtol * greater(magnitude(entry), magnitude(mirror));
    return !is_finite(entry) || !is_finite(mirror) || magnitude(entry - mirror) > bound;
  }
};

// The one axis that is reduced, or nothing for both.
std::optional<int> only_axis(const AxisSelection& selection) {
  const auto& axes = selection.axes();
  if (!axes || *axes == Axes(0, 1) || *axes == Axes(-2, -1)) return std::nullopt;
  if (axes->size() != 1) {
    throw ValueError("a sparse matrix is reduced along one axis or (0, 1), not " +
                     to_string(*axes));
  }
  return normalize_axis((*axes)[0], 2);
}

UntypedArray shaped(const UntypedArray& result, std::optional<int> axis, bool keepdims) {
  if (!keepdims) return result;
  return reshape(result, axis == 0 ? Shape(1, result.size()) : Shape(result.size(), 1));
}

UntypedArray norm_of(const UntypedArray& values, Order order, DType dtype) {
  const Device device = values.buffer.device();
  UntypedArray result = allocate(dtype, {}, device);
  with_kernel_type(values.dtype, [&]<class K>(K /*type*/) {
    transform_reduce(ReductionScratch(device, values.size()), values.size(),
                     SizeOf<K>{values_in<K>(values)},
                     StoreNorm{order, result.data(), dtype.bytes == 4});
  });
  return result;
}

UntypedArray norms_along(int axis, const Matrix& given, Order order, DType dtype) {
  const Matrix a = axis == 0 ? transpose(given) : given;
  UntypedArray norms = allocate(dtype, a.rows(), a.device());
  with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) {
    reduce_ranges(
        a.device(), a.rows(),
        RowNorms<K>{
            {order, norms.data(), dtype.bytes == 4}, to_read(a.indptr), {values_in<K>(a.data)}});
  });
  return norms;
}

Order order_of(double ord, bool of_vectors) {
  if (ord == 1) return Order::one;
  if (std::isinf(ord) && ord > 0) return Order::infinity;
  if (ord == 2 && of_vectors) return Order::two;
  throw ValueError(
      "a sparse norm has order 1 or infinity, or 2 along an axis; leave it out for Frobenius's");
}

}  // namespace

UntypedArray sum(const Matrix& a, const ReduceOptions& options) {
  const std::optional<int> axis = only_axis(options.axis);
  const Step step(a.device(), "sparse sum");
  const Matrix lines = axis == 0 ? transpose(a) : a;
  const UntypedArray sums =
      allocate(a.data.dtype, axis ? Shape(lines.rows()) : Shape(), a.device());
  if (axis) {
    sum_runs(sums, {lines.data}, lines.indptr);
  } else {
    with_kernel_type(sums.dtype, [&]<class K>(K /*type*/) {
      transform_reduce(ReductionScratch(a.device(), a.nnz()), a.nnz(),
                       Widened<K>{values_in<K>(a.data)}, StoreRounded<K>{values_out<K>(sums)});
    });
  }
  return shaped(sums, axis, options.keepdims);
}

UntypedArray norm(const Matrix& a, const NormOptions& options) {
  const std::optional<int> axis = only_axis(options.axis);
  const Order order = options.ord ? order_of(*options.ord, axis.has_value()) : Order::two;
  const DType dtype =
      with_kernel_type(a.data.dtype, []<class K>(K /*type*/) { return dtype_of<Real<K>>(); });
  const Step step(a.device(), "sparse norm");
  if (axis) return shaped(norms_along(*axis, a, order, dtype), axis, options.keepdims);
  if (order == Order::two) return shaped(norm_of(a.data, order, dtype), axis, options.keepdims);
  const UntypedArray sums = norms_along(order == Order::one ? 0 : 1, a, Order::one, dtype);
  return shaped(norm_of(sums, Order::infinity, dtype), axis, options.keepdims);
}

bool is_symmetric(const Matrix& a, bool conjugated, const sparse::SymmetryOptions& options) {
  if (!(options.rtol >= 0) || !(options.atol >= 0)) {
    throw ValueError("rtol and atol must not be negative or NaN");
  }
  if (a.rows() != a.columns()) return false;
  return with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) {
    const K* values = values_in<K>(a.data);
    if (options.up_to_rounding && !find_first(a.device(), a.nnz(), IsNonFinite<K>{values}) &&
        !find_asymmetry(a, conjugated ? Mirror::conjugate : Mirror::equal,
                        symmetry_tolerance<K>())) {
      return true;
    }
    const UntypedArray rows = rows_of(a);
    return !find_first(
        a.device(), a.nnz(),
        DiffersFromMirror<K>{view_of(a), to_read(rows), values, conjugated, options});
  });
}

}  // namespace cusk::detail::csr
