#include "multigrid/source/vector_map.hpp"

#include "base/scalars.hpp"
#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

template <class K>
struct MapElement {
  const int32_t* unknowns;
  const double* factors;
  double turn;
  bool enters;
  Reals from, to;

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t outer = unknowns != nullptr ? unknowns[i] : i;
    if (outer < 0) {
      if (enters) to.set(i, K{});
      return;
    }
    K value = (factors != nullptr ? factors[i] : 1) * from.get<K>(enters ? outer : i);
    if constexpr (is_complex<K>) {
      if (turn != 0) value = K{0, turn} * value;
    }
    to.set(enters ? i : outer, value);
  }
};

void map_elements(const VectorMap& map, bool enters, const UntypedArray& from,
                  const UntypedArray& to) {
  const auto run = [&]<class K>(K /*type*/) {
    for_each(to.buffer.device(), (enters ? to : from).size(),
             MapElement<K>{map.unknowns != nullptr ? pointer(*map.unknowns) : nullptr,
                           map.factors != nullptr ? pointer(*map.factors) : nullptr,
                           static_cast<double>(map.turn), enters, Reals(from), Reals(to)});
  };
  if (is_complex_type(to.dtype)) return run(Complex<double>{});
  run(0.0);
}

}  // namespace

void VectorMap::enter(const UntypedArray& outer, const UntypedArray& inner) const {
  map_elements(*this, true, outer, inner);
}

void VectorMap::leave(const UntypedArray& inner, const UntypedArray& outer) const {
  map_elements(*this, false, inner, outer);
}

}  // namespace cusk::detail::amg
