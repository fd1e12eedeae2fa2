#include <cusk/internal/for_each.hpp>
#include <cusk/internal/scalar_math.hpp>

#include "arrays/kernel_types.hpp"
#include "fourier/hermitian.hpp"

namespace cusk::detail::spectral {
namespace {

// On shape (outer, slabs, rows, columns). The earlier of two mirror images writes both.
template <class R>
struct AverageMirrorImages {
  int64_t slabs;
  int64_t rows;
  int64_t columns;
  int64_t planes;
  Aligned<R>* spectrum;

  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t column = split_off(item, planes) * (columns - 1);
    const int64_t own = item;
    const int64_t row = split_off(item, rows);
    const int64_t slab = split_off(item, slabs);
    const int64_t image = (item * slabs + mirror(slab, slabs)) * rows + mirror(row, rows);
    Aligned<R>* const first = spectrum + own * columns + column;
    Aligned<R>* const second = spectrum + image * columns + column;
    if (own == image) {
      first->im = 0;
    } else if (own < image) {
      const Complex<R> mean = times(0.5, get(first)) + times(0.5, conjugate_of(get(second)));
      put(first, mean);
      put(second, conjugate_of(mean));
    }
  }
};

}  // namespace

void make_hermitian(const UntypedArray& spectrum, const Layout& layout) {
  const Shape& lengths = layout.lengths;
  const int64_t slabs = lengths.size() > 2 ? lengths[-3] : 1;
  const int64_t rows = lengths.size() > 1 ? lengths[-2] : 1;
  const int64_t planes = lengths[-1] % 2 == 0 ? 2 : 1;
  with_precision(spectrum, [&]<class R>(R) {
    for_each(layout.device, layout.outer * slabs * rows * planes,
             AverageMirrorImages<R>{slabs, rows, lengths[-1] / 2 + 1, planes,
                                    to_write<Aligned<R>>(spectrum)});
  });
}

}  // namespace cusk::detail::spectral
