// One cycle of GMRES (Saad and Schultz), preconditioned from the right; the flexible form keeps
// each z = M u. Gram-Schmidt's second pass is delayed by a step, and so shares its reading of the
// basis Q with the next vector's first pass: D. Bielich and others, "Low-synch Gram-Schmidt with
// delayed reorthogonalization for Krylov solvers" (2022). With u the candidate that has had one
// pass, step j finds
//
//     u = Q a + alpha q_j,     A M u = [Q q_j] b + alpha u_next.

#include "base/column_dots.hpp"
#include "krylov/hessenberg.hpp"
#include "krylov/steps.hpp"

namespace cusk::detail {
namespace gmres {
namespace {

template <class K>
struct Scalars {
  int64_t j;
  double inverse_alpha;
  double start_squared;
  // omega is the row that annuls the Hessenberg matrix, and |r| = |r_0| / |omega|.
  double omega_squared;
  Wide<K> omega_b;
  double next_squared;
};

struct Start {};
struct CloseColumn {};
struct Orthogonalize {};

template <class K>
struct Kernels {
  Iteration* it;
  Scalars<K>* s;
  Diagonal<K> m;
  int64_t restart, stride;
  K *u, *z, *w, *basis, *kept_z;
  Wide<K>*pairs, *omega;

  // Step j's pairs of a and b. The last holds alpha.
  CUSK_HOST_DEVICE Wide<K>* pairs_of(int64_t j) const { return pairs + j * (j + 1); }

  CUSK_HOST_DEVICE void each(Start /*step*/, int64_t i, const Scalars<K>& /*now*/) const {
    m.write(z, i, u[i]);
  }

  // [Q u]^H [u w], for dot_columns.
  static constexpr int group = is_complex<K> ? 4 : 8;
  static constexpr int vectors = 2;
  CUSK_HOST_DEVICE int count() const {
    return it->running != 0 ? static_cast<int>(it->count) + 1 : 0;
  }
  CUSK_HOST_DEVICE const K* column(int c) const { return c == it->count ? u : basis + c * stride; }
  CUSK_HOST_DEVICE const K* vector(int v) const { return v == 0 ? u : w; }
  CUSK_HOST_DEVICE void store(int c, int v, Wide<K> sum) const {
    pairs_of(it->count)[2 * c + v] = sum;
  }

  CUSK_HOST_DEVICE void then(CloseColumn /*step*/) const {
    const int64_t j = it->count;
    Wide<K>* own = pairs_of(j);
    double alpha_squared = real_part(own[2 * j]);
    Wide<K> last_b = own[2 * j + 1];
    Wide<K> omega_b{};
    for (int64_t c = 0; c < j; ++c) {
      alpha_squared -= real_dot(own[2 * c], own[2 * c]);
      last_b = last_b - dot_of(own[2 * c], own[2 * c + 1]);
      omega_b = omega_b + omega[c] * own[2 * c + 1];
    }
    const Stop stop = unless_positive(alpha_squared, Stop::restart);
    if (stop != Stop::none) return it->halt(stop);
    if (j == 0) {
      omega[0] = from_real<Wide<K>>(s->omega_squared = 1);
      s->start_squared = alpha_squared;
    }
    const double alpha = std::sqrt(alpha_squared);
    last_b = (1 / alpha) * last_b;
    own[2 * j] = from_real<Wide<K>>(alpha);
    own[2 * j + 1] = last_b;
    s->j = j;
    s->inverse_alpha = 1 / alpha;
    s->omega_b = omega_b + omega[j] * last_b;
  }

  CUSK_HOST_DEVICE double each(Orthogonalize /*step*/, int64_t i, const Scalars<K>& now) const {
    const Wide<K>* own = pairs_of(now.j);
    K q = u[i];
    K next = w[i];
    const K* element = basis + i;
    const int64_t j = now.j;
#ifdef __CUDA_ARCH__
#pragma unroll 8
#endif
    for (int64_t c = 0; c < j; ++c, element += stride) {
      const K value = load_once(element);
      q = q - convert<K>(own[2 * c]) * value;
      next = next - convert<K>(own[2 * c + 1]) * value;
    }
    q = times(now.inverse_alpha, q);
    next = times(now.inverse_alpha, next - convert<K>(own[2 * j + 1]) * q);
    if (kept_z != nullptr) kept_z[j * stride + i] = z[i];
    m.write(z, i, next);
    if (kept_z == nullptr || j + 1 < restart) basis[j * stride + i] = q;
    u[i] = next;
    return real_dot(next, next);
  }
  CUSK_HOST_DEVICE void then(Orthogonalize /*step*/, double squared) const {
    const double below = std::sqrt(squared) / s->inverse_alpha;
    const double rounding = 16 * epsilon_of<K> * std::sqrt(it->product.squared);
    const double divisor = greater(below, epsilon_of<K> * rounding);
    const Wide<K> entry = divisor > 0 ? (-1 / divisor) * s->omega_b : Wide<K>{};
    omega[s->j + 1] = entry;
    s->omega_squared += real_dot(entry, entry);
    s->next_squared = squared;
    Stop stop = s->j + 1 == restart || below <= rounding ? Stop::restart : Stop::none;
    if (!std::isfinite(squared)) stop = Stop::not_finite;
    it->count_step(s->start_squared / s->omega_squared, stop);
  }
};

template <class K>
struct Combine {
  const K* columns;
  const K* weights;
  int64_t count, stride;
  Diagonal<K> m;
  K* result;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    K sum{};
    for (int64_t c = 0; c < count; ++c) sum = sum + weights[c] * columns[c * stride + i];
    result[i] = m.times(i, sum);
  }
};

template <class T>
class Gmres final : public Method<T> {
 public:
  Gmres(const Problem& problem, int restart, bool flexible)
      : Method<T>(problem, problem.m.general ? 1 : 2, 0),
        restart_(restart),
        stride_(divide_up(this->iterate().size(), 32) * 32),
        z_(this->preconditioned(this->residual())),
        // Where each z is kept, nothing reads the last q.
        basis_(empty<T>({flexible && problem.m.general ? restart - 1 : restart, stride_},
                        z_.device())),
        numbers_(sizeof(Scalars<K>) + sizeof(W) * (restart + 1) * (restart + 1), z_.device()),
        weights_(empty<T>(restart, z_.device())),
        dots_(z_.device(), z_.size(), restart, problem.space) {
    clear(numbers_);
    if (flexible && this->is_general()) kept_z_ = empty<T>({restart, stride_}, z_.device());
  }

  Vector spare(int /*number*/) const override {
    return kept_z_.value_or(basis_)(0, slice(z_.size()));
  }

 private:
  using K = Kernel<T>;
  using W = Wide<K>;

  // w lives in d, which is formed only at the end.
  Kernels<K> kernels() const {
    auto* scalars = pointer_to<Scalars<K>>(numbers_);
    W* pairs = reinterpret_cast<W*>(scalars + 1);
    return {this->iteration(),
            scalars,
            this->diagonal(),
            restart_,
            stride_,
            pointer(this->residual()),
            pointer(z_),
            pointer(this->iterate()),
            pointer(basis_),
            kept_z_ ? pointer(*kept_z_) : nullptr,
            pairs,
            pairs + restart_ * (restart_ + 1)};
  }

  void begin(const Goal& /*goal*/) override {
    if (this->problem().m.diagonal) this->update(Start{}, kernels());
  }

  // Step j moves A and 2 j + 8 vectors.
  void step(int /*phase*/) override {
    const Kernels<K> k = kernels();
    this->apply_general(this->residual(), z_);
    this->multiply(this->problem().a, {z_, this->iterate()});
    dot_columns(dots_, k);
    this->decide(CloseColumn{}, k);
    this->reduce(Orthogonalize{}, k);
  }

  void complete(KrylovState& state) override {
    const int64_t steps = state.iterations;
    constexpr std::size_t head = sizeof(Scalars<K>) / sizeof(double);
    std::vector<double> numbers(head + steps * (steps + 1) * (is_complex<T> ? 2 : 1));
    download(numbers_, numbers.data(), numbers.size() * sizeof(double));
    const double next_squared = numbers[offsetof(Scalars<K>, next_squared) / sizeof(double)];
    const CycleSolution<T> best =
        solve_cycle<T>(numbers.data() + head, steps, std::sqrt(next_squared), kept_z_.has_value());
    if (best.is_singular && state.stop != Stop::not_finite) state.stop = Stop::breakdown;

    const auto count = static_cast<int64_t>(best.weights.size());
    weights_(slice(count)).assign(asarray(best.weights, Device::cpu()));
    const bool needs_m = this->is_general() && !kept_z_;
    const Array<T>& sum = needs_m ? z_ : this->iterate();
    for_each(sum.device(), sum.size(),
             Combine<K>{pointer(kept_z_.value_or(basis_)), pointer(weights_), count, stride_,
                        this->diagonal(), pointer(sum)});
    if (needs_m) this->apply_general(sum, this->iterate());
  }

  int64_t restart_, stride_;
  Array<T> z_, basis_;
  std::optional<Array<T>> kept_z_;
  Buffer numbers_;  // Scalars, pairs and omega.
  Array<T> weights_;
  DotsScratch dots_;
};

}  // namespace
}  // namespace gmres

KrylovPointer make_gmres(const Problem& problem, int restart, bool flexible) {
  return make_typed<gmres::Gmres>(problem, restart, flexible);
}

}  // namespace cusk::detail
