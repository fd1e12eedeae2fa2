#include "multigrid/storage/transposed.hpp"

#include <cusk/internal/csr_patterns.hpp>

#include "multigrid/storage/pass_rows.hpp"
#include "operator/unpack.hpp"

namespace cusk::detail::amg {
namespace {

struct WidenWords {
  NarrowView<false> of_system;
  NarrowView<true> of_weights;
  bool holds_weights;
  int32_t* columns;
  float* values;

  CUSK_HOST_DEVICE void operator()(int64_t row) const {
    const Band& band = of_system.band;
    for (Position k = of_system.indptr[row]; k < of_system.indptr[row + 1]; ++k) {
      const uint32_t word = of_system.words[k];
      columns[k] = static_cast<int32_t>(band.origin(row) + (word & band.mask));
      values[k] = holds_weights ? of_weights.value(word) / weight_steps : of_system.value(word);
    }
  }
};

struct WidenHalf {
  const std::uint16_t* halves;
  csr::Indices places;
  float* values;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    values[k] = bits_as<float>(uint32_t{halves[places[k]]} << 16);
  }
};

csr::Matrix as_csr(const PlainRows& a, const Shape& /*shape*/, int64_t /*entries*/) {
  return {a.pattern, a.values};
}

csr::Matrix as_csr(const BlockRows& a, const Shape& /*shape*/, int64_t /*entries*/) {
  return {scalar_pattern(a.pattern), a.values};
}

csr::Matrix as_csr(const NarrowRows& a, const Shape& shape, int64_t entries) {
  const Device device = a.words.device();
  csr::Matrix wide{csr::Pattern{shape, a.indptr, allocate(csr::int32, entries, device)},
                   allocate(dtype_of<float>(), entries, device)};
  const auto* indptr = csr::values_in<Position>(a.indptr);
  for_each(device, shape[0],
           WidenWords{{indptr, pointer(a.words), a.band},
                      {indptr, pointer(a.words), a.band},
                      a.holds_weights,
                      csr::values_out<int32_t>(wide.indices),
                      csr::values_out<float>(wide.data)});
  return wide;
}

csr::Matrix as_csr(const SlicedRows& a, const Shape& shape, int64_t /*entries*/) {
  const csr::Traced traced = unpack_pattern(a.pattern, a.block, shape);
  if (a.values.dtype.bytes != 2) return traced.with(a.values);
  const csr::Pattern& pattern = traced.pattern;
  csr::Matrix wide{pattern, allocate(dtype_of<float>(), pattern.nnz(), pattern.device())};
  for_each(pattern.device(), pattern.nnz(),
           WidenHalf{csr::values_in<std::uint16_t>(a.values), csr::to_read(traced.source),
                     csr::values_out<float>(wide.data)});
  return wide;
}

}  // namespace

PackedRows transposed_rows(const PackedRows& a, int64_t columns) {
  const csr::Matrix turned = csr::transpose(std::visit(
      [&](const auto& rows) {
        return as_csr(rows, {a.rows, columns}, a.entries);
      },
      a.storage));
  return {columns, turned.nnz(), PlainRows{turned, csr::conjugate(turned).data}};
}

}  // namespace cusk::detail::amg
