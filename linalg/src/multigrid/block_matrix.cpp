#include "multigrid/block_matrix.hpp"

#include <string>

#include <cusk/internal/short_product.hpp>

#include "multigrid/block_view.hpp"

namespace cusk::detail::amg {
namespace {

struct ListBlocks {
  CsrGraph a;
  Position height, width;
  Position* indptr;
  int32_t* indices;

  CUSK_HOST_DEVICE void operator()(int64_t node, const Lanes& lanes) const {
    const Position start = a.indptr[node * height];
    const Position first = start / (height * width);
    const Position last = a.indptr[(node + 1) * height] / (height * width);
    if (lanes.leads()) indptr[node + 1] = last;
    for (Position k = first + lanes.lane; k < last && !lanes.is_spare; k += lanes.count) {
      indices[k] = a.indices[start + (k - first) * width] / static_cast<int32_t>(width);
    }
  }
};

struct ListEntries {
  BlockGraph a;
  Position* indptr;
  int32_t* indices;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    a.each_entry(i, lanes, [&](int64_t k, int32_t j) { indices[k] = j; });
    if (!lanes.leads()) return;
    const BlockGraph::Row row = a.row(i / a.height);
    indptr[i + 1] = static_cast<Position>(row.at(row.last, static_cast<int>(i % a.height)));
  }
};

// Each block of the product looks for its own terms, so the sums have a fixed order and need no
// table. A GPU's thread takes one column of a block. Sizes of zero are known only at run time.
template <int Height, int Inner>
struct MultiplyBlocks {
#ifdef __CUDA_ARCH__
  static constexpr int most_columns = 1;
#else
  static constexpr int most_columns = most_near_null_vectors;
#endif
  static constexpr int rows = Height > 0 ? Height : 1;

  BlockGraph a, b, product;
  csr::Indices nodes;
  const double *left, *right;
  double* values;
  int across, down;  // The items that share a block.

  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    const auto block = static_cast<Position>(item / (int64_t{across} * down));
    const auto part = static_cast<int>(item - int64_t{block} * across * down);
    const int first_row = part / across * rows;
    const int first_column = part % across;
    const int columns = most_columns == 1 ? 1 : b.width / across;
    const int inner = Inner > 0 ? Inner : a.width;
    const int32_t wanted = product.indices[block];
    const BlockGraph::Row of_a = a.row(nodes[block]);
    double sums[rows][most_columns] = {};  // NOLINT(modernize-avoid-c-arrays): device code
    for (Position k = of_a.first; k < of_a.last; ++k) {
      const BlockGraph::Row of_b = b.row(a.indices[k]);
      const auto place =
          static_cast<Position>(lower_bound(b.indices, of_b.first, of_b.last, wanted));
      if (place == of_b.last || b.indices[place] != wanted) continue;
      for (int s = 0; s < inner; ++s) {
        const double* factors = right + of_b.at(place, s) + first_column;
        for (int r = 0; r < rows; ++r) {
          const double entry = left[of_a.at(k, first_row + r) + s];
          for (int c = 0; c < columns; ++c) sums[r][c] += entry * factors[c];
        }
      }
    }
    const BlockGraph::Row own = product.row(nodes[block]);
    for (int r = 0; r < rows; ++r) {
      for (int c = 0; c < columns; ++c) {
        values[own.at(block, first_row + r) + first_column + c] = sums[r][c];
      }
    }
  }
};

struct TurnBlock {
  BlockGraph a, turned;
  csr::Indices source;
  const double* given;
  double* values;

  CUSK_HOST_DEVICE void operator()(int64_t node, const Lanes& lanes) const {
    const BlockGraph::Row own = turned.row(node);
    for (Position k = own.first + lanes.lane; k < own.last && !lanes.is_spare; k += lanes.count) {
      const BlockGraph::Row from = a.row(turned.indices[k]);
      for (int r = 0; r < a.height; ++r) {
        const double* row = given + from.at(static_cast<Position>(source[k]), r);
        for (int c = 0; c < a.width; ++c) values[own.at(k, c) + r] = row[c];
      }
    }
  }
};

csr::Pattern with_room_for(const Shape& shape, int64_t nnz, Device device) {
  if (nnz > INT32_MAX) {
    throw OverflowError("a level of amg can hold " + std::to_string(INT32_MAX) +
                        " entries, but would hold " + std::to_string(nnz));
  }
  return {shape, zeros<int32_t>(shape[0] + 1, device).untyped(), allocate(csr::int32, nnz, device)};
}

}  // namespace

BlockPattern blocks_of(const csr::Pattern& a, int height, int width) {
  if (height * width == 1) return {csr::retained(a)};
  const csr::Pattern nodes =
      with_room_for({a.rows() / height, a.columns() / width}, a.nnz() / height / width, a.device());
  for_each_row(
      teams_for(nodes, 2),
      ListBlocks{CsrGraph(a), static_cast<Position>(height), static_cast<Position>(width),
                 csr::values_out<Position>(nodes.indptr), csr::values_out<int32_t>(nodes.indices)});
  return {nodes, height, width};
}

csr::Pattern scalar_pattern(const BlockPattern& a) {
  if (a.height * a.width == 1) return a.nodes;
  csr::Pattern all = with_room_for({a.nodes.rows() * a.height, a.nodes.columns() * a.width},
                                   a.nnz(), a.nodes.device());
  for_each_row(teams_for(a), ListEntries{BlockGraph(a), csr::values_out<Position>(all.indptr),
                                         csr::values_out<int32_t>(all.indices)});
  return all;
}

csr::Pattern product_pattern(const csr::Pattern& a, const csr::Pattern& b) {
  const auto unused = zeros<double>(std::max(a.nnz(), b.nnz()), a.device());
  const csr::Matrix left{a, unused(slice(a.nnz())).untyped()};
  const csr::Matrix right{b, unused(slice(b.nnz())).untyped()};
  return csr::ShortProduct(left, right).compute(left, right);
}

BlockProduct::BlockProduct(BlockPattern a, BlockPattern b, const csr::Pattern& mask)
    : a_(std::move(a)),
      b_(std::move(b)),
      product_{mask, a_.height, b_.width},
      rows_(csr::rows_of(mask)) {}

UntypedArray BlockProduct::compute(const UntypedArray& a, const UntypedArray& b) const {
  const Device device = a.buffer.device();
  UntypedArray values = allocate(a.dtype, product_.nnz(), device);
  const auto multiply = [&]<int Height, int Inner>() {
    const int across = device.is_cuda() || b_.width > most_near_null_vectors ? b_.width : 1;
    const int down = Height > 0 ? 1 : a_.height;
    for_each(device, product_.nodes.nnz() * across * down,
             MultiplyBlocks<Height, Inner>{BlockGraph(a_), BlockGraph(b_), BlockGraph(product_),
                                           csr::to_read(rows_), csr::values_in<double>(a),
                                           csr::values_in<double>(b),
                                           csr::values_out<double>(values), across, down},
             {128, 1});
  };
  // A solid's nodes have three unknowns, and its aggregates six.
  if (a_.height == 3 && a_.width == 3) {
    multiply.template operator()<3, 3>();
  } else if (a_.height == 6 && a_.width == 3) {
    multiply.template operator()<6, 3>();
  } else if (a_.height == 6 && a_.width == 6) {
    multiply.template operator()<6, 6>();
  } else {
    multiply.template operator()<0, 0>();
  }
  return values;
}

csr::Matrix BlockTranspose::of(const UntypedArray& values) const {
  const BlockPattern blocks{turned_.pattern, a_.width, a_.height};
  csr::Matrix turned{scalar_pattern(blocks), allocate(values.dtype, a_.nnz(), a_.nodes.device())};
  for_each_row(teams_for(blocks.nodes, 1),
               TurnBlock{BlockGraph(a_), BlockGraph(blocks), csr::to_read(turned_.source),
                         csr::values_in<double>(values), csr::values_out<double>(turned.data)});
  return turned;
}

}  // namespace cusk::detail::amg
