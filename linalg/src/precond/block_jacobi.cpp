// The inverses of the diagonal blocks. The last block may be smaller. Column c of all of them is
// one vector, so that neighbouring rows read neighbouring elements.

#include <cusk/internal/atomics.hpp>
#include <cusk/internal/csr_values.hpp>

#include "factor/small_inverse.hpp"
#include "precond/approximation.hpp"

namespace cusk::detail {
namespace {

static_assert(largest_block <= largest_small_matrix);

template <class K>
struct DiagonalBlocks {
  csr::PatternView a;
  const K* values;
  int block;
  K* inverses;
  int64_t* first_singular;

  CUSK_HOST_DEVICE int size(int64_t item) const {
    return static_cast<int>(lesser<int64_t>(block, a.rows - item * block));
  }
  CUSK_HOST_DEVICE K element(int64_t item, int row, int column) const {
    const int64_t k = a.find(item * block + row, item * block + column);
    return k < 0 ? K{} : values[k];
  }
  CUSK_HOST_DEVICE void store(int64_t item, int row, SmallMatrix<K> inverse) const {
    for (int c = 0; c < inverse.size; ++c) {
      inverses[c * a.rows + item * block + row] = inverse(row, c);
    }
  }
  CUSK_HOST_DEVICE void singular(int64_t item, int column) const {
    raise_to(*first_singular, INT64_MAX - (item * block + column));
  }
};

template <class K>
struct MultiplyBlocks {
  const K* inverses;
  int64_t rows;
  int block;
  const K* x;
  K* y;

  CUSK_HOST_DEVICE void operator()(int64_t row) const {
    const int64_t first = row - row % block;
    const auto size = static_cast<int>(lesser<int64_t>(block, rows - first));
    K sum{};
    for (int c = 0; c < size; ++c) sum = sum + load_once(inverses + c * rows + row) * x[first + c];
    y[row] = sum;
  }
};

int usual_block_size(const csr::Pattern& a) {
  const int natural = natural_block_size(a);
  return natural > 1 ? natural : 4;
}

template <class T>
class BlockJacobi final : public Approximation<T> {
 public:
  BlockJacobi(const csr::Pattern& a, std::optional<int64_t> block_size)
      : block_(block_size ? static_cast<int>(*block_size) : usual_block_size(a)),
        inverses_(empty<T>({block_, a.rows()}, a.device())) {
    if (!block_size) measured_ = csr::retained(a);
  }

  bool refresh(const Inspection<T>& matrix) override {
    const csr::Matrix a = matrix.entries();
    if (measured_ && !csr::same_pattern(a, *measured_)) return false;
    const FirstRow singular(a.device());
    invert_each<K>(a.device(), divide_up(a.rows(), block_), block_,
                   DiagonalBlocks<K>{csr::view_of(a), csr::values_in<K>(a.data), block_,
                                     pointer(inverses_), singular.word()});
    if (const auto row = singular.found()) {
      refuse_pivot(linalg::Precond::block_jacobi, *row,
                   "its block of " + std::to_string(block_) + " rows is singular");
    }
    return true;
  }

  void apply(const Array<const T>& x, const Array<T>& y) const override {
    for_each(y.device(), y.size(),
             MultiplyBlocks<K>{pointer(inverses_), y.size(), block_, pointer(x), pointer(y)});
  }

 private:
  using K = Kernel<T>;
  int block_;
  Array<T> inverses_;
  std::optional<csr::Pattern> measured_;  // If the block size came from it.
};

}  // namespace

template <class T>
ApproximationPointer<T> make_block_jacobi(const csr::Pattern& a,
                                          std::optional<int64_t> block_size) {
  return std::make_unique<BlockJacobi<T>>(a, block_size);
}

#define CUSK_INSTANTIATE(T) \
  template ApproximationPointer<T> make_block_jacobi(const csr::Pattern&, std::optional<int64_t>);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
