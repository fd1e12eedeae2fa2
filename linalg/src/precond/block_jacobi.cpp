// The inverses of the diagonal blocks. The last block may be smaller. Column c of all of them is
// one vector, so that neighbouring rows read neighbouring elements.

#include <cusk/internal/atomics.hpp>
#include <cusk/internal/csr_values.hpp>

#include "factor/small_inverse.hpp"
#include "precond/kinds.hpp"
#include "precond/pivots.hpp"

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
  bool is_adjoint;

  CUSK_HOST_DEVICE void operator()(int64_t row) const {
    const int64_t first = row - row % block;
    const auto size = static_cast<int>(lesser<int64_t>(block, rows - first));
    K sum{};
    if (is_adjoint) {
      const K* column = inverses + (row - first) * rows + first;
      for (int c = 0; c < size; ++c) sum = sum + conjugate_of(column[c]) * x[first + c];
    } else {
      for (int c = 0; c < size; ++c) {
        sum = sum + load_once(inverses + c * rows + row) * x[first + c];
      }
    }
    y[row] = sum;
  }
};

int usual_block_size(const csr::Pattern& a) {
  const int natural = natural_block_size(a);
  return natural > 1 ? natural : 4;
}

class BlockJacobi final : public PreconditionerImpl {
 public:
  explicit BlockJacobi(std::optional<int64_t> block_size) : given_block_(block_size) {}

  Change set_up(const MatrixInfo& matrix) override {
    const csr::Matrix a = matrix.entries();
    const bool is_new = block_ == 0 || (measured_ && !csr::same_pattern(a, *measured_));
    if (is_new) {
      block_ = given_block_ ? static_cast<int>(*given_block_) : usual_block_size(a);
      inverses_ = Vector::empty(a.data.dtype, block_ * a.rows(), a.device());
      if (!given_block_) measured_ = csr::retained(a);
    }
    const FirstRow singular(a.device());
    with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) {
      invert_each<K>(a.device(), divide_up(a.rows(), block_), block_,
                     DiagonalBlocks<K>{csr::view_of(a), csr::values_in<K>(a.data), block_,
                                       inverses_.out<K>(), singular.word()});
    });
    if (const auto row = singular.found()) {
      refuse_pivot("block-jacobi", *row,
                   "its block of " + std::to_string(block_) + " rows is singular");
    }
    return is_new ? Change::pattern : Change::values;
  }

  void apply(const Vector& x, const Vector& y) const override { multiply(x, y, false); }
  void apply_adjoint(const Vector& x, const Vector& y) const override { multiply(x, y, true); }

 private:
  void multiply(const Vector& x, const Vector& y, bool is_adjoint) const {
    with_kernel_type(y.dtype, [&]<class K>(K /*type*/) {
      for_each(y.device(), y.size(),
               MultiplyBlocks<K>{inverses_.in<K>(), y.size(), block_, x.in<K>(), y.out<K>(),
                                 is_adjoint});
    });
  }

  std::optional<int64_t> given_block_;
  int block_ = 0;
  Vector inverses_;
  std::optional<csr::Pattern> measured_;  // The pattern from which the block size came.
};

}  // namespace

std::unique_ptr<PreconditionerImpl> make_block_jacobi(const PreconditionerSpec& spec) {
  return std::make_unique<BlockJacobi>(spec.options.precond_options.block_size);
}

}  // namespace cusk::detail
