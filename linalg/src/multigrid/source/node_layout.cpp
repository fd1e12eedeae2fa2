#include "multigrid/source/node_layout.hpp"

#include "multigrid/block_view.hpp"

namespace cusk::detail::amg {
namespace {

struct SplitSlot {
  const int32_t* slots;
  int block;
  int32_t *nodes, *kinds, *unknowns;

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const auto unknown = static_cast<int32_t>(i);
    const int32_t slot = slots != nullptr ? slots[i] : unknown;
    nodes[i] = slot / block;
    kinds[i] = slot % block;
    unknowns[slot] = unknown;
  }
};

struct FindPlaces {
  CsrGraph a;
  BlockGraph blocks;
  const int32_t *nodes, *kinds;
  int32_t* places;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const BlockGraph::Row row = blocks.row(nodes[i]);
    a.each(i, lanes, [&](Position k, int32_t j) {
      const auto block = static_cast<Position>(blocks.find(nodes[i], nodes[j]));
      places[k] = static_cast<int32_t>(row.at(block, kinds[i]) + kinds[j]);
    });
  }
};

struct FillAddedRow {
  CsrGraph a;
  const int32_t* unknowns;
  double diagonal;
  double* values;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    if (unknowns[i] < 0) values[a.find(i, i)] = diagonal;
  }
};

struct ArrangeElement {
  const int32_t* unknowns;
  int64_t width;
  const double* given;
  double* arranged;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    const int32_t unknown = unknowns[k / width];
    arranged[k] = unknown < 0 ? 0 : given[unknown * width + k % width];
  }
};

}  // namespace

NodeLayout::NodeLayout(const csr::Pattern& a, const Halo* halo, const Nodes& nodes)
    : places_(empty<int32_t>(a.nnz(), a.device())),
      unknowns_(empty<int32_t>(nodes.count * nodes.block, a.device())) {
  const Device device = a.device();
  const auto of_columns = empty<int32_t>(a.columns(), device);
  const auto kinds = empty<int32_t>(a.columns(), device);
  unknowns_.assign(-1);
  for_each(device, a.rows(),
           SplitSlot{nodes.slots ? pointer(*nodes.slots) : nullptr, nodes.block,
                     pointer(of_columns), pointer(kinds), pointer(unknowns_)});
  if (halo != nullptr) halo->complete(kinds.untyped());
  const std::optional<Halo> of_nodes = share_groups(halo, of_columns, nodes.count);
  halo_ = halo_of_unknowns(halo_or_null(of_nodes), nodes.block);

  const auto membership = [&](int64_t unknowns, int64_t columns) {
    return csr::Pattern{{unknowns, columns},
                        csr::counting(unknowns + 1, csr::int32, device),
                        of_columns(slice(unknowns)).untyped()};
  };
  const csr::Pattern to_nodes = product_pattern(
      a, membership(a.columns(), of_nodes ? of_nodes->numbering().size() : nodes.count));
  const BlockPattern blocks{
      product_pattern(csr::transposed(membership(a.rows(), nodes.count)).pattern, to_nodes),
      nodes.block, nodes.block};
  pattern_ = scalar_pattern(blocks);
  for_each_row(teams_for(a, 2), FindPlaces{CsrGraph(a), BlockGraph(blocks), pointer(of_columns),
                                           pointer(kinds), pointer(places_)});
}

csr::Matrix NodeLayout::arranged(const UntypedArray& values, double diagonal) const {
  csr::Matrix a{pattern_, csr::zero_values(values.dtype, pattern_.nnz(), pattern_.device())};
  csr::scatter(a.data, places_.untyped(), values);
  for_each(
      a.device(), a.rows(),
      FillAddedRow{CsrGraph(a), pointer(unknowns_), diagonal, csr::values_out<double>(a.data)});
  return a;
}

Array<double> NodeLayout::arranged(const Array<double>& vectors) const {
  auto in_nodes = empty<double>({unknowns_.size(), vectors.shape(1)}, vectors.device());
  for_each(
      vectors.device(), in_nodes.size(),
      ArrangeElement{pointer(unknowns_), vectors.shape(1), pointer(vectors), pointer(in_nodes)});
  return in_nodes;
}

}  // namespace cusk::detail::amg
