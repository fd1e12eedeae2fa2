// All but the uniform draws are computed in double precision, and then rounded.

#include <cusk/internal/items.hpp>
#include <cusk/random/detail/draws.hpp>

#include "distributions/parameters.hpp"
#include "engine/fill.hpp"

namespace cusk::detail::draws {
namespace {

template <class T>
struct Uniform {
  Philox philox;
  T low;
  T width;
  T largest;

  // An explicit fma rounds alike on all devices, whatever their compilers would contract.
  CUSK_HOST_DEVICE T of(uint64_t word) const {
    return lesser(std::fma(width, unit<T>(word), low), largest);
  }
  CUSK_HOST_DEVICE Pair<T> pair(uint64_t number) const {
    const Block block = philox(number, word_lane);
    return {of(block.first), of(block.second)};
  }
};

template <class T>
struct Exponential {
  Philox philox;
  double scale;

  CUSK_HOST_DEVICE T of(uint64_t word) const {
    return static_cast<T>(scale * -std::log(open_unit(word)));
  }
  CUSK_HOST_DEVICE Pair<T> pair(uint64_t number) const {
    const Block block = philox(number, word_lane);
    return {of(block.first), of(block.second)};
  }
};

template <class T, bool exponentiated>
struct Normal {
  Philox philox;
  double loc;
  double scale;

  CUSK_HOST_DEVICE T of(double standard) const {
    const double value = loc + scale * standard;
    return static_cast<T>(exponentiated ? std::exp(value) : value);
  }
  CUSK_HOST_DEVICE Pair<T> pair(uint64_t number) const {
    const Pair<double> standard = normals(philox(number, normal_lane));
    return {of(standard.first), of(standard.second)};
  }
};

// Marsaglia and Tsang, "A simple method for generating gamma variables", 2000.
class StandardGamma {
 public:
  // The variate is body * exp(log_uniform / shape), which underflows for a small shape.
  struct Parts {
    double body;
    double log_uniform;
  };

  explicit StandardGamma(double shape)
      : shape_(shape), d_((shape < 1 ? shape + 1 : shape) - 1.0 / 3), c_(1 / (3 * std::sqrt(d_))) {}

  CUSK_HOST_DEVICE double shape() const { return shape_; }

  CUSK_HOST_DEVICE Parts parts(PrivateBlocks& blocks) const {
    while (true) {
      const double x = normals(blocks.next()).first;
      const Block uniforms = blocks.next();
      const double t = c_ * x;
      if (t <= -1) continue;
      const double u = open_unit(uniforms.first);
      // The paper's 1 - v + log v, with v = (1 + t)^3, in a form that serves a huge shape.
      if (u < 1 - 0.0331 * x * x * x * x ||
          std::log(u) < x * x / 2 + d_ * (3 * (std::log1p(t) - t) - t * t * (3 + t))) {
        return {d_ * (1 + t) * (1 + t) * (1 + t),
                shape_ < 1 ? std::log(open_unit(uniforms.second)) : 0};
      }
    }
  }

  CUSK_HOST_DEVICE double operator()(PrivateBlocks& blocks) const {
    if (shape_ == 0) return 0;
    const Parts drawn = parts(blocks);
    return shape_ < 1 ? drawn.body * std::exp(drawn.log_uniform / shape_) : drawn.body;
  }

 private:
  double shape_;
  double d_;
  double c_;
};

struct Gamma {
  StandardGamma standard;
  double scale;
  CUSK_HOST_DEVICE double operator()(PrivateBlocks& blocks) const {
    return scale * standard(blocks);
  }
};

// X / (X + Y), from the logarithm of Y / X: with small shapes both would underflow.
struct Beta {
  StandardGamma a;
  StandardGamma b;

  CUSK_HOST_DEVICE double operator()(PrivateBlocks& blocks) const {
    const StandardGamma::Parts x = a.parts(blocks);
    const StandardGamma::Parts y = b.parts(blocks);
    const double least = lesser(a.shape(), b.shape());
    if (least >= 1) return 1 / (1 + y.body / x.body);
    const double powers = y.log_uniform * (least / b.shape()) - x.log_uniform * (least / a.shape());
    return 1 / (1 + std::exp(std::log(y.body) - std::log(x.body) + powers / least));
  }
};

struct StudentT {
  StandardGamma half_chisquare;

  CUSK_HOST_DEVICE double operator()(PrivateBlocks& blocks) const {
    const double normal = normals(blocks.next()).first;
    const StandardGamma::Parts drawn = half_chisquare.parts(blocks);
    const double half_df = half_chisquare.shape();
    return normal * std::sqrt(half_df / drawn.body) * std::exp(-drawn.log_uniform / (2 * half_df));
  }
};

template <class Sampler>
void fill_reals(State& state, const UntypedArray& out, const Sampler& sampler) {
  with_precision(out, [&]<class T>(T) { fill_with<T>(state, out, sampler); });
}

template <bool exponentiated>
void fill_normal(State& state, const UntypedArray& out, double loc, double scale) {
  with_precision(out, [&]<class T>(T) {
    fill_with<T>(state, out, Normal<T, exponentiated>{Philox(state), loc, scale});
  });
}

}  // namespace

void draw(State& state, const UntypedArray& out, const random::UniformOptions& options) {
  require_interval(options, out.dtype);
  with_precision(out, [&]<class T>(T) {
    const auto low = static_cast<T>(options.low);
    const auto high = static_cast<T>(options.high);
    fill_with<T>(state, out, Uniform<T>{Philox(state), low, high - low, std::nextafter(high, low)});
  });
}

void draw(State& state, const UntypedArray& out, const random::NormalOptions& options) {
  fill_normal<false>(state, out, finite("loc", options.loc), not_negative("scale", options.scale));
}

void draw(State& state, const UntypedArray& out, const random::LognormalOptions& options) {
  fill_normal<true>(state, out, finite("mean", options.mean), not_negative("sigma", options.sigma));
}

void draw(State& state, const UntypedArray& out, const random::ExponentialOptions& options) {
  const double scale = not_negative("scale", options.scale);
  with_precision(out, [&]<class T>(T) {
    fill_with<T>(state, out, Exponential<T>{Philox(state), scale});
  });
}

void draw(State& state, const UntypedArray& out, const random::GammaOptions& options) {
  const StandardGamma standard(not_negative("shape", options.shape));
  fill_reals(state, out, Gamma{standard, not_negative("scale", options.scale)});
}

void draw(State& state, const UntypedArray& out, const random::BetaOptions& options) {
  const StandardGamma a(positive("a", options.a));
  fill_reals(state, out, Beta{a, StandardGamma(positive("b", options.b))});
}

void draw(State& state, const UntypedArray& out, const random::ChisquareOptions& options) {
  fill_reals(state, out, Gamma{StandardGamma(positive("df", options.df) / 2), 2});
}

void draw(State& state, const UntypedArray& out, const random::StandardTOptions& options) {
  fill_reals(state, out, StudentT{StandardGamma(positive("df", options.df) / 2)});
}

}  // namespace cusk::detail::draws
