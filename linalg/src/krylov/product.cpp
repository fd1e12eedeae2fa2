#include "krylov/product.hpp"

#include "base/vector_reduce.hpp"
#include "operator/fused_product.hpp"

namespace cusk::detail {
namespace {

template <class K>
struct ProductSums {
  using IsPlainSum = void;
  Wide<K> dot{};
  double squared = 0;
  friend CUSK_HOST_DEVICE ProductSums operator+(ProductSums a, ProductSums b) {
    return {a.dot + b.dot, a.squared + b.squared};
  }
};

template <class K>
struct StoreAndSum {
  const Iteration* it;
  K* y;
  const K* against;
  Real<K> gain = 0, factor = 0, keep = 0;

  CUSK_HOST_DEVICE bool begin() {
    gain = static_cast<Real<K>>(it->gain);
    factor = static_cast<Real<K>>(it->product.factor);
    keep = static_cast<Real<K>>(it->product.keep);
    return it->running != 0;
  }

  struct Operands {
    K old, other;
  };
  CUSK_HOST_DEVICE Operands load(int64_t i) const {
    return {keep != 0 ? y[i] : K{}, against != nullptr ? against[i] : K{}};
  }
  CUSK_HOST_DEVICE ProductSums<K> operator()(int64_t i, K product, Operands own) const {
    const K value = factor * (gain * product) - keep * own.old;
    y[i] = value;
    return {dot_of(own.other, value), real_dot(value, value)};
  }
};

template <class K>
struct LeaveSums {
  Iteration* it;
  CUSK_HOST_DEVICE void operator()(ProductSums<K> sums) const {
    it->product.dot = {real_part(sums.dot), imaginary_part(sums.dot)};
    it->product.squared = sums.squared;
  }
};

}  // namespace

template <class T>
void multiply_and_sum(const FastOperator& a, const ProductVectors<T>& vectors, Iteration* iteration,
                      const VectorScratch& scratch, bool backwards) {
  using K = Kernel<T>;
  const StoreAndSum<K> store{iteration, pointer(vectors.y),
                             vectors.against ? pointer(*vectors.against) : nullptr};
  const auto reduce = [&](const auto& terms, Tiling tiling) {
    reduce_vector(scratch, vectors.y.size(), terms, LeaveSums<K>{iteration},
                  tiling.heading(backwards));
  };
  // Not in with_product, whose other callers would compile a kernel that they never run.
  if (const AdjointSlices* slices = a.adjoint_slices()) {
    using Terms = OnProduct<K, AdjointView<K>, StoreAndSum<K>>;
    return reduce(Terms{slices->view<K>(), pointer(vectors.x), store}, slices->tiling);
  }
  with_product(a, vectors.x, vectors.room.value_or(vectors.y), store, reduce);
}

#define CUSK_INSTANTIATE(T)                                                                 \
  template void multiply_and_sum(const FastOperator&, const ProductVectors<T>&, Iteration*, \
                                 const VectorScratch&, bool);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
