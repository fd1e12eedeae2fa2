#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/reduce_ranges.hpp>

namespace cusk::detail::csr {
namespace {

template <class K>
struct SourceView {
  explicit SourceView(const Source& source)
      : values(values_in<K>(source.values)),
        positions(to_read(source.positions)),
        step(source.values.shape.empty() ? 0 : 1) {}

  CUSK_HOST_DEVICE K operator[](int64_t k) const {
    const int64_t position = positions.or_identity(k);
    return position < 0 ? K{} : values[position * step];
  }

  const K* values;
  Indices positions;
  int64_t step;
};

template <class K>
struct Combine {
  Op op;
  SourceView<K> a, b;
  K* target;

  CUSK_HOST_DEVICE K result(int64_t k) const {
    const K x = a[k];
    switch (op) {
      case Op::first: return x;
      case Op::conjugate: return conjugate_of(x);
      case Op::negate: return Real<K>(-1) * x;
      case Op::add: return x + b[k];
      case Op::subtract: return x - b[k];
      case Op::multiply: return x * b[k];
      default: return quotient(x, b[k]);
    }
  }
  CUSK_HOST_DEVICE void operator()(int64_t k) const { target[k] = result(k); }
};

template <class K>
struct Scatter {
  SourceView<K> values;
  Indices positions;
  K* target;
  CUSK_HOST_DEVICE void operator()(int64_t k) const { target[positions[k]] = values[k]; }
};

// Works on parts: a real source has none that is imaginary.
template <class From, class To>
struct Convert {
  const From* source;
  To* target;
  bool widens_to_complex;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    target[k] = widens_to_complex ? static_cast<To>(k % 2 == 0 ? source[k / 2] : 0)
                                  : static_cast<To>(source[k]);
  }
};

template <class K>
struct SumRuns {
  const K* values;
  Indices positions, starts;
  K* target;
  bool add;

  CUSK_HOST_DEVICE Span span(int64_t i) const { return {starts[i], starts[i + 1]}; }
  CUSK_HOST_DEVICE Wide<K> term(int64_t /*i*/, int64_t k) const {
    return convert<Wide<K>>(values[positions.or_identity(k)]);
  }
  CUSK_HOST_DEVICE void store(int64_t i, Wide<K> sum) const {
    target[i] = convert<K>(add ? convert<Wide<K>>(target[i]) + sum : sum);
  }
};

}  // namespace

void combine(Op op, const UntypedArray& target, const Source& a, const Source& b) {
  with_kernel_type(target.dtype, [&]<class K>(K /*type*/) {
    for_each(target.buffer.device(), target.size(),
             Combine<K>{op, SourceView<K>(a), SourceView<K>(b), values_out<K>(target)});
  });
}

Matrix combined(Op op, const Pattern& pattern, const Source& a, const Source& b) {
  Matrix result{pattern, allocate(a.values.dtype, pattern.nnz(), pattern.device())};
  combine(op, result.data, a, b);
  return result;
}

void scatter(const UntypedArray& target, const UntypedArray& positions,
             const UntypedArray& values) {
  with_kernel_type(target.dtype, [&]<class K>(K /*type*/) {
    for_each(target.buffer.device(), positions.size(),
             Scatter<K>{SourceView<K>({values}), to_read(positions), values_out<K>(target)});
  });
}

UntypedArray converted_values(const UntypedArray& values, DType dtype) {
  const UntypedArray source = contiguous(values);
  UntypedArray target = allocate(dtype, values.shape, values.buffer.device());
  with_kernel_type(values.dtype, [&]<class From>(From /*type*/) {
    with_kernel_type(dtype, [&]<class To>(To /*type*/) {
      for_each(
          target.buffer.device(), target.size() * (is_complex<To> ? 2 : 1),
          Convert<Real<From>, Real<To>>{values_in<Real<From>>(source), values_out<Real<To>>(target),
                                        is_complex<To> && !is_complex<From>});
    });
  });
  return target;
}

UntypedArray zero_values(DType dtype, const Shape& shape, Device device) {
  UntypedArray values = allocate(dtype, shape, device);
  clear(values.buffer);
  return values;
}

void sum_runs(const UntypedArray& target, const Source& source, const UntypedArray& starts,
              bool add) {
  with_kernel_type(target.dtype, [&]<class K>(K /*type*/) {
    reduce_ranges(target.buffer.device(), target.size(),
                  SumRuns<K>{values_in<K>(source.values), to_read(source.positions),
                             to_read(starts), values_out<K>(target), add});
  });
}

}  // namespace cusk::detail::csr
