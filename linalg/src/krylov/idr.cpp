// M. B. van Gijzen and P. Sonneveld, "Algorithm 913: An Elegant IDR(s) Variant that Efficiently
// Exploits Biorthogonality Properties" (2011), with one reduction for each biorthogonalization. A
// cycle has s steps that fill G = A U and one that shrinks the space, each with one product. The
// shadow vectors P are hashes of the row number, and take no memory.

#include "base/column_dots.hpp"
#include "krylov/steps.hpp"

namespace cusk::detail {
namespace idr {
namespace {

template <class K>
struct Scalars {
  Wide<K> omega, beta;
  double residual_squared;
};

template <class K>
struct SmallSystem {
  Wide<K> p_g[most_shadow_vectors][most_shadow_vectors];  ///< P^H G, which is lower triangular.
  Wide<K> p_r[most_shadow_vectors];
  Wide<K> fresh[most_shadow_vectors];
  K weights[most_shadow_vectors];
};

template <class K>
struct ShadowVector {
  int64_t first_row;
  int shift;
  CUSK_HOST_DEVICE K operator[](int64_t i) const {
    return from_real<K>(static_cast<int>((hash_of(first_row + i) >> shift) & 0xFF) - 127.5);
  }
};

template <class K>
struct ShadowDots {
  static constexpr int group = 4;
  static constexpr int vectors = 1;
  const Iteration* it;
  int64_t first_row;
  int shadows;
  const K* of;
  Wide<K>* result;

  CUSK_HOST_DEVICE int count() const { return it->running != 0 ? shadows : 0; }
  CUSK_HOST_DEVICE ShadowVector<K> column(int c) const { return {first_row, 8 * c}; }
  CUSK_HOST_DEVICE const K* vector(int /*v*/) const { return of; }
  CUSK_HOST_DEVICE void store(int c, int /*v*/, Wide<K> sum) const { result[c] = sum; }
};

struct Start {};
struct FindWeights {};
struct Project {};
struct NewDirection {};
struct Biorthogonalize {};
struct Advance {};
struct FindOmega {};
struct Shrink {};

template <class K>
struct Kernels {
  Iteration* it;
  Scalars<K>* s;
  SmallSystem<K>* small;
  Diagonal<K> m;
  bool is_general;
  int shadows, k;
  int64_t stride;
  K *d, *r, *z, *t, *g, *u;

  struct Combined {
    K g, u;
  };

  // G c and U c, over some of the columns. A batch's loads are all in flight at once.
  CUSK_HOST_DEVICE Combined combined(int first, int last, int64_t i, bool of_g, bool of_u) const {
    constexpr int batch = sizeof(K) > 8 ? 2 : 4;
    Combined sum{};
    CUSK_NO_UNROLL
    for (; first < last; first += batch) {
      Combined loaded[batch];
      CUSK_UNROLL
      for (int j = 0; j < batch; ++j) {
        const int64_t place = (first + j) * stride + i;
        loaded[j] = {of_g && first + j < last ? g[place] : K{},
                     of_u && first + j < last ? u[place] : K{}};
      }
      CUSK_UNROLL
      for (int j = 0; j < batch; ++j) {
        const K weight = first + j < last ? small->weights[first + j] : K{};
        sum = {sum.g + weight * loaded[j].g, sum.u + weight * loaded[j].u};
      }
    }
    return sum;
  }

  // Forward substitution on `values`, whose rows from `last` on are only updated.
  CUSK_HOST_DEVICE void find_weights(Wide<K>* values, int first, int last) const {
    for (int c = first; c < last; ++c) {
      const Wide<K> weight = quotient(values[c], small->p_g[c][c]);
      small->weights[c] = convert<K>(weight);
      for (int i = c + 1; i < shadows; ++i) values[i] = values[i] - weight * small->p_g[i][c];
    }
  }

  CUSK_HOST_DEVICE void then(Start /*step*/) const {
    s->omega = from_real<Wide<K>>(1);
    for (int i = 0; i < shadows; ++i) {
      for (int c = 0; c < shadows; ++c) small->p_g[i][c] = from_real<Wide<K>>(i == c ? 1 : 0);
    }
  }

  CUSK_HOST_DEVICE void then(FindWeights /*step*/) const {
    for (int i = k; i < shadows; ++i) small->fresh[i] = small->p_r[i];
    find_weights(small->fresh, k, shadows);
  }

  // For a general M.
  CUSK_HOST_DEVICE void each(Project /*step*/, int64_t i, const Scalars<K>& /*now*/) const {
    const K residual = r[i];
    t[i] = residual - combined(k, shadows, i, true, false).g;
  }

  // u_k = U c + omega M (r - G c).
  CUSK_HOST_DEVICE void each(NewDirection /*step*/, int64_t i, const Scalars<K>& now) const {
    const K start = is_general ? z[i] : r[i];
    const Combined sum = combined(k, shadows, i, !is_general, true);
    u[k * stride + i] = sum.u + convert<K>(now.omega) * m.times(i, start - sum.g);
  }

  CUSK_HOST_DEVICE void then(Biorthogonalize /*step*/) const {
    find_weights(small->fresh, 0, k);
    if (small->fresh[k] == Wide<K>{}) return it->halt(Stop::breakdown);
    const Wide<K> beta = quotient(small->p_r[k], small->fresh[k]);
    for (int i = k; i < shadows; ++i) {
      small->p_g[i][k] = small->fresh[i];
      small->p_r[i] = small->p_r[i] - beta * small->fresh[i];
    }
    s->beta = beta;
  }

  // g_k -= G c, u_k -= U c, r -= beta g_k, d += beta u_k.
  CUSK_HOST_DEVICE double each(Advance /*step*/, int64_t i, const Scalars<K>& now) const {
    const Combined fresh{g[k * stride + i], u[k * stride + i]};
    const K old_r = r[i];
    const K old_d = d[i];
    const Combined sum = combined(0, k, i, true, true);
    const K own_g = fresh.g - sum.g;
    const K own_u = fresh.u - sum.u;
    const K residual = old_r - convert<K>(now.beta) * own_g;
    d[i] = old_d + convert<K>(now.beta) * own_u;
    r[i] = residual;
    if (k > 0) {
      g[k * stride + i] = own_g;
      u[k * stride + i] = own_u;
    }
    if (k + 1 == shadows) m.write(z, i, residual);
    return real_dot(residual, residual);
  }
  CUSK_HOST_DEVICE void then(Advance /*step*/, double squared) const {
    s->residual_squared = squared;
    it->count_step(squared, has_diverged<K>(squared) ? Stop::breakdown : Stop::none);
  }

  // The step that minimizes |r| is made longer where it would be too short to keep the next cycle
  // accurate (Sleijpen and van der Vorst).
  CUSK_HOST_DEVICE void then(FindOmega /*step*/) const {
    constexpr double least_cosine = 0.7;
    if (it->product.squared == 0) return it->halt(Stop::breakdown);
    const auto t_r = conjugate_of(it->product_dot<Wide<K>>());
    const double size = magnitude(t_r);
    const double least = least_cosine * std::sqrt(s->residual_squared * it->product.squared);
    const Wide<K> phase = size > 0 ? (1 / size) * t_r : from_real<Wide<K>>(1);
    s->omega = (greater(size, least) / it->product.squared) * phase;
  }

  // d += omega M r, r -= omega t.
  CUSK_HOST_DEVICE double each(Shrink /*step*/, int64_t i, const Scalars<K>& now) const {
    const K residual = r[i] - convert<K>(now.omega) * t[i];
    d[i] = d[i] + convert<K>(now.omega) * z[i];
    r[i] = residual;
    return real_dot(residual, residual);
  }
  CUSK_HOST_DEVICE void then(Shrink /*step*/, double squared) const { then(Advance{}, squared); }
};

template <class T>
class Idr final : public Method<T> {
 public:
  Idr(const Problem& problem, int shadows)
      : Method<T>(problem, shadows + 1, sizeof(Scalars<K>)),
        shadows_(shadows),
        z_(this->preconditioned(this->residual())),
        t_(this->new_vector()),
        g_(empty<T>({shadows, divide_up(t_.size(), 32) * 32}, t_.device())),
        u_(empty<T>(g_.shape(), t_.device())),
        small_(sizeof(SmallSystem<K>), t_.device()),
        dots_(t_.device(), t_.size(), shadows, problem.space) {}

  Vector spare(int /*number*/) const override { return t_; }

 private:
  using K = Kernel<T>;

  Kernels<K> kernels(int k) const {
    return {this->iteration(),
            this->template scalars<Scalars<K>>(),
            pointer_to<SmallSystem<K>>(small_),
            this->diagonal(),
            this->is_general(),
            shadows_,
            k,
            g_.shape(1),
            pointer(this->iterate()),
            pointer(this->residual()),
            pointer(z_),
            pointer(t_),
            pointer(g_),
            pointer(u_)};
  }

  void begin(const Goal& /*goal*/) override {
    g_.assign(T(0));
    u_.assign(T(0));
    this->decide(Start{}, kernels(0));
  }

  void step(int phase) override {
    const Kernels<K> k = kernels(phase);
    if (phase == shadows_) return shrink(k);
    const int64_t first_row = this->problem().space.first_row;
    if (phase == 0) dot_columns(dots_, ShadowDots<K>{k.it, first_row, shadows_, k.r, k.small->p_r});
    this->decide(FindWeights{}, k);
    if (this->is_general()) {
      this->update(Project{}, k);
      this->apply_general(t_, z_);
    }
    this->update(NewDirection{}, k);
    const Array<T> g = g_(phase, slice(t_.size()));
    this->multiply(this->problem().a, {u_(phase, slice(t_.size())), g});
    dot_columns(dots_, ShadowDots<K>{k.it, first_row, shadows_, pointer(g), k.small->fresh});
    this->decide(Biorthogonalize{}, k);
    this->reduce(Advance{}, k);
  }

  void shrink(const Kernels<K>& k) {
    this->apply_general(this->residual(), z_);
    this->multiply(this->problem().a, {z_, t_, this->residual()});
    this->decide(FindOmega{}, k);
    this->reduce(Shrink{}, k);
  }

  int shadows_;
  Array<T> z_, t_, g_, u_;
  Buffer small_;
  DotsScratch dots_;
};

}  // namespace
}  // namespace idr

KrylovPointer make_idr(const Problem& problem, int shadow_vectors) {
  return make_typed<idr::Idr>(problem, shadow_vectors);
}

}  // namespace cusk::detail
