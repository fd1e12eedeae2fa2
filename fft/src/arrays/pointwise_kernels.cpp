#include <cusk/internal/for_each.hpp>
#include <cusk/internal/overlap.hpp>

#include "arrays/kernel_types.hpp"
#include "arrays/pointwise.hpp"
#include "arrays/workspace.hpp"

namespace cusk::detail::spectral {
namespace {

template <class R>
struct ScaleReals {
  const R* source;
  R factor;
  R* target;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { target[i] = factor * source[i]; }
};

template <class R>
struct ScaleParts {
  const Aligned<R>* source;
  R real_factor;
  R imaginary_factor;
  Aligned<R>* target;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const Complex<R> value = get(source + i);
    put(target + i, {real_factor * value.re, imaginary_factor * value.im});
  }
};

template <class R>
struct Multiply {
  const Aligned<R>* factors;
  Aligned<R>* target;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    put(target + i, get(target + i) * get(factors + i));
  }
};

template <class R>
struct Frequencies {
  int64_t n;
  int64_t first_negative;
  double step;
  R* target;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    target[k] = static_cast<R>(static_cast<double>(k < first_negative ? k : k - n) * step);
  }
};

}  // namespace

void rescale(const UntypedArray& target, const UntypedArray& source, double factor,
             bool conjugate) {
  if (factor == 1 && !conjugate && same_elements(target, source)) return;
  const Device device = target.buffer.device();
  with_precision(target, [&]<class R>(R) {
    const auto scale = static_cast<R>(factor);
    if (holds_complex(target)) {
      for_each(device, target.size(),
               ScaleParts<R>{to_read<Aligned<R>>(source), scale, conjugate ? -scale : scale,
                             to_write<Aligned<R>>(target)});
    } else {
      for_each(device, target.size(),
               ScaleReals<R>{to_read<R>(source), scale, to_write<R>(target)});
    }
  });
}

void multiply(const UntypedArray& target, const UntypedArray& factors) {
  with_precision(target, [&]<class R>(R) {
    for_each(target.buffer.device(), target.size(),
             Multiply<R>{to_read<Aligned<R>>(factors), to_write<Aligned<R>>(target)});
  });
}

void fill_frequencies(const UntypedArray& target, int64_t n, int64_t first_negative, double step) {
  with_precision(target, [&]<class R>(R) {
    for_each(target.buffer.device(), target.size(),
             Frequencies<R>{n, first_negative, step, to_write<R>(target)});
  });
}

}  // namespace cusk::detail::spectral
