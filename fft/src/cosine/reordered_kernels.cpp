// Makhoul, "A fast cosine transform in one and two dimensions", 1980. Along each axis, put the even
// samples first and then the odd ones in reverse. With V the Fourier transform of that, and
// w = exp(-i pi k / (2 n)), type 2 is
//
//   y[k] = w V[k] + conj(w) V[-k],   y[n - k] = i (w V[k] - conj(w) V[-k]).
//
// Type 3 runs these steps backwards. A sine transform negates the odd samples and reverses y.
// Each thread takes all the frequencies +-k of all axes, so each value is read and written once.

#include <array>

#include <cusk/internal/scalar_math.hpp>

#include "cosine/passes.hpp"
#include "cosine/twiddles.hpp"

namespace cusk::detail::spectral {
namespace {

template <class R>
CUSK_HOST_DEVICE Complex<R> times_i(Complex<R> z) {
  return {-z.im, z.re};
}

// An item is two neighbouring samples of the last axis.
template <class R, int rank, bool restores>
struct Reorder {
  int64_t lengths[rank];
  bool sine;
  const R* in;
  R* out;

  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t n = lengths[rank - 1];
    const int64_t pair = split_off(item, (n + 1) / 2);
    const int64_t natural = item * n + 2 * pair;
    int64_t row = 0;
    int64_t stride = n;
    R sign = 1;
    CUSK_UNROLL
    for (int axis = rank - 2; axis >= 0; --axis) {
      const int64_t j = split_off(item, lengths[axis]);
      row += stride * (j % 2 == 0 ? j / 2 : lengths[axis] - 1 - j / 2);
      stride *= lengths[axis];
      if (sine && j % 2 == 1) sign = -sign;
    }
    row += item * stride;
    const int64_t even = row + pair;
    const int64_t odd = row + n - 1 - pair;
    const bool has_odd = 2 * pair + 1 < n;
    const R first = in[restores ? even : natural];
    const R second = has_odd ? in[restores ? odd : natural + 1] : 0;
    out[restores ? natural : even] = sign * first;
    if (has_odd) out[restores ? natural + 1 : odd] = (sine ? -sign : sign) * second;
  }
};

// The frequencies that one thread takes. Bit `axis` of a corner's number chooses n - k over k.
template <class R, int rank>
struct Orbit {
  static constexpr int last = rank - 1;
  static constexpr int corners = 1 << last;

  int64_t lengths[rank];
  const Aligned<R>* tables[rank];
  bool sine;
  R scale;
  R weight_of_zero;

  struct Place {
    int64_t batch;
    int64_t k[rank];
  };

  CUSK_HOST_DEVICE Place place_of(int64_t item) const {
    Place place{};
    CUSK_UNROLL
    for (int axis = last; axis >= 0; --axis) place.k[axis] = split_off(item, lengths[axis] / 2 + 1);
    place.batch = item;
    return place;
  }

  CUSK_HOST_DEVICE R factor(const Place& place) const {
    R product = scale;
    CUSK_UNROLL
    for (const int64_t k : place.k) product *= k == 0 ? weight_of_zero : 1;
    return product;
  }

  CUSK_HOST_DEVICE Complex<R> twiddle(const Place& place, int axis) const {
    return get(tables[axis] + place.k[axis]);
  }

  // Whether the corner takes n - k along an axis where k is 0 or, if asked, n / 2.
  CUSK_HOST_DEVICE bool is_redundant(const Place& place, int corner, bool also_middle) const {
    bool redundant = false;
    CUSK_UNROLL
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t k = place.k[axis];
      const bool is_own_image = k == 0 || (also_middle && 2 * k == lengths[axis]);
      redundant = redundant || (has(corner, axis) && is_own_image);
    }
    return redundant;
  }

  CUSK_HOST_DEVICE int64_t in_spectrum(const Place& place, int corner) const {
    int64_t offset = place.batch;
    CUSK_UNROLL
    for (int axis = 0; axis < last; ++axis) {
      offset = offset * lengths[axis] + k_of(place, corner, axis);
    }
    return offset * (lengths[last] / 2 + 1) + place.k[last];
  }

  CUSK_HOST_DEVICE int64_t in_coefficients(const Place& place, int corner) const {
    int64_t offset = place.batch;
    CUSK_UNROLL
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t k = k_of(place, corner, axis);
      offset = offset * lengths[axis] + (sine ? lengths[axis] - 1 - k : k);
    }
    return offset;
  }

  CUSK_HOST_DEVICE int64_t k_of(const Place& place, int corner, int axis) const {
    return has(corner, axis) ? mirror(place.k[axis], lengths[axis]) : place.k[axis];
  }

  CUSK_HOST_DEVICE static bool has(int corner, int axis) { return (corner >> axis & 1) != 0; }
};

template <class R, int rank>
struct SpectrumToCoefficients {
  using Frequencies = Orbit<R, rank>;
  Frequencies orbit;
  const Aligned<R>* spectrum;
  R* out;

  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    constexpr int corners = Frequencies::corners;
    const auto place = orbit.place_of(item);
    Complex<R> values[corners];
    CUSK_UNROLL
    for (int c = 0; c < corners; ++c) values[c] = get(spectrum + orbit.in_spectrum(place, c));
    CUSK_UNROLL
    for (int axis = 0; axis < Frequencies::last; ++axis) {
      const Complex<R> w = orbit.twiddle(place, axis);
      CUSK_UNROLL
      for (int c = 0; c < corners; ++c) {
        if (Frequencies::has(c, axis)) continue;
        const Complex<R> plus = w * values[c];
        const Complex<R> minus = conjugate_of(w) * values[c | 1 << axis];
        values[c] = plus + minus;
        values[c | 1 << axis] = times_i(plus - minus);
      }
    }
    // Along the last axis, V[-k] is conj(V[k]).
    const Complex<R> w = 2 * orbit.factor(place) * orbit.twiddle(place, Frequencies::last);
    CUSK_UNROLL
    for (int c = 0; c < 2 * corners; ++c) {
      if (orbit.is_redundant(place, c, true)) continue;
      const Complex<R> value = w * values[c % corners];
      out[orbit.in_coefficients(place, c)] = c < corners ? value.re : -value.im;
    }
  }
};

// V[k] = conj(w) (y[k] - i y[n - k]) and V[-k] = w (y[k] + i y[n - k]), where y[n] is zero.
template <class R, int rank>
struct CoefficientsToSpectrum {
  using Frequencies = Orbit<R, rank>;
  Frequencies orbit;
  const R* in;
  Aligned<R>* spectrum;

  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    constexpr int corners = Frequencies::corners;
    const auto place = orbit.place_of(item);
    const auto read = [&](int c) {
      return orbit.is_redundant(place, c, false) ? 0 : in[orbit.in_coefficients(place, c)];
    };
    const Complex<R> last =
        orbit.factor(place) * conjugate_of(orbit.twiddle(place, Frequencies::last));
    Complex<R> values[corners];
    CUSK_UNROLL
    for (int c = 0; c < corners; ++c) values[c] = last * Complex<R>{read(c), -read(c + corners)};
    CUSK_UNROLL
    for (int axis = 0; axis < Frequencies::last; ++axis) {
      const Complex<R> w = orbit.twiddle(place, axis);
      CUSK_UNROLL
      for (int c = 0; c < corners; ++c) {
        if (Frequencies::has(c, axis)) continue;
        const Complex<R> turned = times_i(values[c | 1 << axis]);
        values[c | 1 << axis] = w * (values[c] + turned);
        values[c] = conjugate_of(w) * (values[c] - turned);
      }
    }
    CUSK_UNROLL
    for (int c = 0; c < corners; ++c) {
      if (!orbit.is_redundant(place, c, true)) {
        put(spectrum + orbit.in_spectrum(place, c), values[c]);
      }
    }
  }
};

template <class R, int rank, bool restores>
void reorder(const CosinePass& pass, const UntypedArray& in, const UntypedArray& out) {
  Reorder<R, rank, restores> kernel{{}, pass.sine, to_read<R>(in), to_write<R>(out)};
  std::ranges::copy(pass.lengths, kernel.lengths);
  const int64_t n = pass.lengths[-1];
  for_each(in.buffer.device(), in.size() / n * ((n + 1) / 2), kernel);
}

template <class R, int rank>
void run(const CosinePass& pass, const UntypedArray& in, const UntypedArray& out,
         Workspace& workspace) {
  const Device device = in.buffer.device();
  const bool inverse = pass.type == 3;
  const auto engine = engine_for({.device = device,
                                  .single_precision = std::is_same_v<R, float>,
                                  .domain = inverse ? Domain::to_real : Domain::from_real,
                                  .inverse = inverse,
                                  .outer = pass.outer,
                                  .lengths = pass.lengths});
  const double weight = !pass.orthogonalize ? 1 : inverse ? root_two : 1 / root_two;
  Orbit<R, rank> orbit{{}, {}, pass.sine, static_cast<R>(pass.scale), static_cast<R>(weight)};
  std::array<UntypedArray, rank> tables;
  int64_t orbits = pass.outer;
  for (int axis = 0; axis < rank; ++axis) {
    tables[axis] = twiddles<R>(pass.lengths[axis], device);
    orbit.lengths[axis] = pass.lengths[axis];
    orbit.tables[axis] = to_read<Aligned<R>>(tables[axis]);
    orbits *= tables[axis].size();
  }
  const int64_t n = pass.lengths[-1];
  const UntypedArray spectrum =
      workspace.array(complex_type(in.dtype), in.size() / n * (n / 2 + 1));
  // Until it gets the result, `out` serves as a work array.
  if (!inverse) {
    reorder<R, rank, false>(pass, in, out);
    workspace.run(*engine, out, spectrum);
    for_each(
        device, orbits,
        SpectrumToCoefficients<R, rank>{orbit, to_read<Aligned<R>>(spectrum), to_write<R>(out)});
    return;
  }
  for_each(device, orbits,
           CoefficientsToSpectrum<R, rank>{orbit, to_read<R>(in), to_write<Aligned<R>>(spectrum)});
  const UntypedArray reordered = workspace.array(in.dtype, in.shape);
  workspace.run(*engine, spectrum, reordered);
  reorder<R, rank, true>(pass, reordered, out);
}

}  // namespace

void run_reordered(const CosinePass& pass, const UntypedArray& in, const UntypedArray& out,
                   Workspace& workspace) {
  with_precision(in, [&]<class R>(R) {
    switch (pass.lengths.size()) {
      case 1: return run<R, 1>(pass, in, out, workspace);
      case 2: return run<R, 2>(pass, in, out, workspace);
      default: return run<R, 3>(pass, in, out, workspace);
    }
  });
}

}  // namespace cusk::detail::spectral
