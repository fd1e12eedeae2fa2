// Type 1 is the Fourier transform of the signal's even or odd continuation. Type 4 is the odd
// frequencies of type 2 on the signal padded to twice its length: see reordered_kernels.cpp.

#include "cosine/passes.hpp"
#include "cosine/twiddles.hpp"

namespace cusk::detail::spectral {
namespace {

template <class R>
struct Continuation {
  int type;
  bool sine;
  int64_t n;
  int64_t period;
  R end_weight;  // On the way in; on the way out it divides.

  CUSK_HOST_DEVICE R weight(int64_t j) const { return j == 0 || j == n - 1 ? end_weight : 1; }
};

template <class R>
struct Extend {
  Continuation<R> form;
  const R* in;
  R* extended;

  CUSK_HOST_DEVICE R sample(const R* row, int64_t j) const {
    const int64_t n = form.n;
    const int64_t back = form.period - j;
    if (form.type == 4) {
      const int64_t source = j < n ? 2 * j : 2 * back - 1;
      if (source >= n) return 0;
      return form.sine && j >= n ? -row[source] : row[source];
    }
    if (!form.sine) return form.weight(j) * row[lesser(j, back)];
    if (j == 0 || j == back) return 0;
    return j < back ? row[j - 1] : -row[back - 1];
  }

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    extended[i] = sample(in + i / form.period * form.n, i % form.period);
  }
};

template <class R>
struct PickCoefficients {
  Continuation<R> form;
  const Aligned<R>* spectrum;
  const Aligned<R>* table;
  R scale;
  R* out;

  CUSK_HOST_DEVICE R coefficient(const Aligned<R>* row, int64_t k) const {
    const int64_t n = form.n;
    if (form.type == 1) return form.sine ? -row[k + 1].im : row[k].re / form.weight(k);
    const int64_t odd = 2 * (form.sine ? n - 1 - k : k) + 1;
    const int64_t stored = lesser(odd, form.period - odd);
    const Complex<R> value = get(table + stored) * get(row + stored);
    return 2 * (odd == stored ? value.re : -value.im);
  }

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    out[i] = scale * coefficient(spectrum + i / form.n * (form.period / 2 + 1), i % form.n);
  }
};

template <class R>
void run(const CosinePass& pass, const UntypedArray& in, const UntypedArray& out,
         Workspace& workspace) {
  const Device device = in.buffer.device();
  const int64_t n = pass.lengths[0];
  const int64_t period = period_of(pass.type, pass.sine, n);
  const auto engine = engine_for({.device = device,
                                  .single_precision = std::is_same_v<R, float>,
                                  .domain = Domain::from_real,
                                  .outer = pass.outer,
                                  .lengths = period});
  const Continuation<R> form{pass.type, pass.sine, n, period,
                             static_cast<R>(pass.orthogonalize ? root_two : 1)};
  const UntypedArray extended = workspace.array(in.dtype, {pass.outer, period});
  const UntypedArray spectrum =
      workspace.array(complex_type(in.dtype), {pass.outer, period / 2 + 1});
  for_each(device, extended.size(), Extend<R>{form, to_read<R>(in), to_write<R>(extended)});
  workspace.run(*engine, extended, spectrum);
  const UntypedArray table = pass.type == 4 ? twiddles<R>(period, device) : spectrum;
  for_each(device, out.size(),
           PickCoefficients<R>{form, to_read<Aligned<R>>(spectrum), to_read<Aligned<R>>(table),
                               static_cast<R>(pass.scale), to_write<R>(out)});
}

}  // namespace

void run_extended(const CosinePass& pass, const UntypedArray& in, const UntypedArray& out,
                  Workspace& workspace) {
  with_precision(in, [&]<class R>(R) { run<R>(pass, in, out, workspace); });
}

}  // namespace cusk::detail::spectral
