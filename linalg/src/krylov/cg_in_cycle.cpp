// CG in double precision around a multigrid cycle in single. z has only a float's digits, so p can
// do with as few: q and d take the very same rounded p, and r stays the residual of d. Such a p is
// cheaper to keep than d is to move, so d takes several steps at once.

#include "krylov/cg_scalars.hpp"

namespace cusk::detail {
namespace cg_in_cycle {
namespace {

using namespace cg;

// Of floats, which a thread must load together to keep the memory busy.
constexpr int group_size = 4;
template <class Number>
struct alignas(16) Group {
  Number values[group_size];  // NOLINT(modernize-avoid-c-arrays): device code
};

// A vector whose last group may be short, and then reads as if filled up with zeros.
template <class Number>
struct InGroups {
  Number* first;
  int64_t size;

  CUSK_HOST_DEVICE Group<Number> load(int64_t group) const {
    const Number* start = first + group * group_size;
    const int64_t left = size - group * group_size;
    if (left >= group_size) return *reinterpret_cast<const Group<Number>*>(start);
    Group<Number> last{};
    CUSK_UNROLL
    for (int n = 0; n < group_size; ++n) last.values[n] = n < left ? start[n] : 0;
    return last;
  }

  CUSK_HOST_DEVICE void store(int64_t group, const Group<Number>& given) const {
    Number* start = first + group * group_size;
    const int64_t left = size - group * group_size;
    if (left >= group_size) {
      *reinterpret_cast<Group<Number>*>(start) = given;
      return;
    }
    CUSK_UNROLL
    for (int n = 0; n < group_size; ++n) {
      if (n < left) start[n] = given.values[n];
    }
  }
};

// The steps that d has yet to take, along the first `count` directions.
struct Pending {
  static constexpr int most = 4;
  int count;
  double lengths[most];  // NOLINT(modernize-avoid-c-arrays): device code

  CUSK_HOST_DEVICE int next() const { return count % most; }
};

struct Enter {};
struct AddStep {};

struct Kernels : ScalarSteps {
  using ScalarSteps::then;
  CycleEntrance<float> enter;
  const double* factor;  // z and p are in the cycle's units, since A's may be beyond a float's.
  double *d, *r, *q;
  float* z;
  const double* dots;
  Group<float>* directions;
  Pending* pending;
  int64_t rows, groups;

  template <class Number>
  CUSK_HOST_DEVICE InGroups<Number> in_groups(Number* vector) const {
    return {vector, rows};
  }
  CUSK_HOST_DEVICE Group<float>* direction(int number) const {
    return directions + number * groups;
  }

  CUSK_HOST_DEVICE double each(Enter /*step*/, int64_t i, Scalars /*now*/) const {
    const double residual = r[i];
    enter(i, residual);
    return sign * residual * residual;
  }
  CUSK_HOST_DEVICE void then(Enter /*step*/, double rho) const {
    pending->count = 0;
    then(Start{}, rho);
  }

  CUSK_HOST_DEVICE double each(WeighResidual /*step*/, int64_t group, Scalars /*now*/) const {
    if (dots != nullptr) return dots[group];
    const Group<float> input = in_groups(enter.b).load(group);
    const Group<float> output = in_groups(z).load(group);
    double sum = 0;
    CUSK_UNROLL
    for (int n = 0; n < group_size; ++n) sum += double{input.values[n]} * output.values[n];
    return sum;
  }
  CUSK_HOST_DEVICE void then(WeighResidual /*step*/, double sum) const {
    take_rho(*factor * sum, *factor * sum);
  }

  CUSK_HOST_DEVICE void then(AddStep /*step*/, double curvature) const {
    const int newest = pending->next();
    then(FindStepLength{}, curvature);
    pending->lengths[newest] = s->alpha;
    pending->count = newest + 1;
  }

  // r -= alpha q.
  CUSK_HOST_DEVICE double each(UpdateResidual /*step*/, int64_t i, Scalars now) const {
    const double residual = r[i] - now.alpha * q[i];
    enter(i, residual);
    r[i] = residual;
    return residual * residual;
  }
  CUSK_HOST_DEVICE void then(UpdateResidual /*step*/, double squared) const {
    it->count_step(squared);
  }
};

// d += alpha p, for each pending step.
struct TakeSteps {
  Kernels k;

  CUSK_HOST_DEVICE void operator()(int64_t group) const {
    Group<double> moved = k.in_groups(k.d).load(group);
    Group<float> along[Pending::most];  // NOLINT(modernize-avoid-c-arrays): device code
    const int count = k.pending->count;
    CUSK_UNROLL
    for (int step = 0; step < Pending::most; ++step) {
      along[step] = step < count ? k.direction(step)[group] : Group<float>{};
    }
    CUSK_UNROLL
    for (int step = 0; step < Pending::most; ++step) {
      const double length = step < count ? k.pending->lengths[step] : 0;
      CUSK_UNROLL
      for (int n = 0; n < group_size; ++n) {
        moved.values[n] += length * (*k.factor * along[step].values[n]);
      }
    }
    k.in_groups(k.d).store(group, moved);
  }
};

// p = z + beta p. If that overwrites a pending direction, d moves first.
struct NextDirection {
  Kernels k;
  int count = 0;
  double beta = 0;

  CUSK_HOST_DEVICE bool begin() {
    count = k.pending->count;
    beta = k.s->beta;
    return k.begin();
  }
  CUSK_HOST_DEVICE void operator()(int64_t group) const {
    const Group<float> last = count > 0 ? k.direction(count - 1)[group] : Group<float>{};
    Group<float> p = k.in_groups(k.z).load(group);
    if (count == Pending::most) TakeSteps{k}(group);
    CUSK_UNROLL
    for (int n = 0; n < group_size; ++n) {
      p.values[n] = static_cast<float>(p.values[n] + beta * last.values[n]);
    }
    k.direction(count % Pending::most)[group] = p;
  }
};

// q = A p, and the terms of p^T q.
template <class View>
struct Multiply {
  View a;
  Kernels k;
  const float* p = nullptr;

  CUSK_HOST_DEVICE bool begin() {
    p = reinterpret_cast<const float*>(k.direction(k.pending->next()));
    return k.begin();
  }
  CUSK_HOST_DEVICE double operator()(int64_t i) const {
    const double product = a.row_times(i, p) * *k.factor;
    const double direction = p[i] * *k.factor;
    k.q[i] = product;
    return direction * product;
  }
};

struct WidenPreconditioned {
  Kernels k;
  double unscale;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { k.q[i] = unscale * (*k.factor * k.z[i]); }
};

class CgInCycle final : public Method<double> {
 public:
  CgInCycle(const Problem& problem, FloatCycle cycle)
      : Method(problem, usual_period(problem), sizeof(Scalars)),
        cycle_(std::move(cycle)),
        groups_(divide_up(iterate().size(), group_size)),
        directions_(sizeof(Group<float>) * Pending::most * groups_, iterate().device()),
        pending_(sizeof(Pending), iterate().device()),
        q_(new_vector()) {
    clear(pending_);
  }

  Vector spare(int /*number*/) const override { return q_; }

  bool recall_preconditioned() const override {
    for_each(q_.device(), q_.size(), WidenPreconditioned{kernels(), 1 / scale_of_residual()});
    return true;
  }

 private:
  Kernels kernels() const {
    return {{iteration(), scalars<Scalars>(), problem().is_negative ? -1.0 : 1.0},
            {pointer(cycle_.weight), pointer(cycle_.m), pointer(cycle_.b), pointer(cycle_.x)},
            pointer(cycle_.factor),
            pointer(iterate()),
            pointer(residual()),
            pointer(q_),
            pointer(cycle_.z),
            cycle_.dots.size() > 0 ? pointer(cycle_.dots) : nullptr,
            pointer_to<Group<float>>(directions_),
            pointer_to<Pending>(pending_),
            q_.size(),
            groups_};
  }

  void begin(const Goal& /*goal*/) override { reduce(Enter{}, kernels()); }

  // Moves A and about 9 vectors of doubles. With the cycle as a general M, that would be 15.
  void step(int /*phase*/) override {
    const Kernels k = kernels();
    cycle_.run();
    reduce(WeighResidual{}, k, k.dots != nullptr ? cycle_.dots.size() : groups_);
    for_each(q_.device(), groups_, NextDirection{k}, {256, 2, turn()});
    const SlicedMatrix<double>& a = problem().a.sliced<double>();
    a.visit([&]<class View>(const View& view) {
      reduce_vector(scratch(), q_.size(), Multiply<View>{view, k}, WithSum<AddStep, Kernels>{k},
                    a.pattern.tiling.heading(turn()));
    });
    reduce(UpdateResidual{}, k);
  }

  void complete(KrylovState& /*state*/) override {
    for_each(q_.device(), groups_, TakeSteps{kernels()});
  }

  FloatCycle cycle_;
  int64_t groups_;
  Buffer directions_, pending_;
  Array<double> q_;
};

}  // namespace
}  // namespace cg_in_cycle

KrylovPointer make_cg_in_cycle(const Problem& problem, const FloatCycle& cycle) {
  return std::make_unique<cg_in_cycle::CgInCycle>(problem, cycle);
}

}  // namespace cusk::detail
