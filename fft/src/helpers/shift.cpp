#include <cusk/fft/helpers.hpp>
#include <cusk/internal/step.hpp>

#include "arrays/request.hpp"
#include "arrays/workspace.hpp"

namespace cusk::detail::spectral {

// Each axis is two pieces that change places, and each combination of pieces is one copy.
UntypedArray shift(const UntypedArray& x, const AxisSelection& axes, bool inverse) {
  const Axes shifted = resolve_axes(axes, x.shape.size());
  const Step step(x.buffer.device(), [&] { return "fftshift " + to_string(x.shape); });
  UntypedArray out = allocate(x.dtype, x.shape, x.buffer.device());
  for (unsigned pieces = 0; pieces < 1U << shifted.size(); ++pieces) {
    Shape shape = x.shape;
    Shape from = repeated(0, shape.size());
    Shape to = from;
    for (int i = 0; i < shifted.size(); ++i) {
      const int axis = static_cast<int>(shifted[i]);
      const std::int64_t head = (x.shape[axis] + (inverse ? 0 : 1)) / 2;
      const std::int64_t tail = x.shape[axis] - head;
      if ((pieces >> i & 1) == 0) {
        shape[axis] = head;
        to[axis] = tail;
      } else {
        shape[axis] = tail;
        from[axis] = head;
      }
    }
    assign(window(out, shape, to), window(x, shape, from));
  }
  return out;
}

}  // namespace cusk::detail::spectral
