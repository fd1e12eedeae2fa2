#include <algorithm>
#include <limits>
#include <map>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/dense/products.hpp>
#include <cusk/internal/buffer_access.hpp>

#include "products/subscripts.hpp"
#include "reduce/reduce.hpp"

namespace cusk::detail::dense {
namespace {

using Extents = std::map<char, int64_t>;

// Its labels are distinct.
struct Labelled {
  UntypedArray array;
  std::string labels;

  Axes axes_of(const std::string& some) const {
    Axes axes;
    for (const char label : some) axes.push_back(static_cast<int64_t>(labels.find(label)));
    return axes;
  }
  Shape shape_of(const std::string& some) const { return picked(array.shape, axes_of(some)); }
};

std::string among(std::string labels, const std::string& others) {
  std::erase_if(labels, [&](char label) { return others.find(label) == std::string::npos; });
  return labels;
}

std::string except(std::string labels, const std::string& others) {
  std::erase_if(labels, [&](char label) { return others.find(label) != std::string::npos; });
  return labels;
}

Extents extents_of(const Subscripts& subscripts, const Arrays& operands) {
  Extents extents;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const std::string& labels = subscripts.inputs[i];
    const Shape& shape = operands[i].shape;
    for (int axis = 0; axis < shape.size(); ++axis) {
      const char label = labels[axis];
      int64_t& extent = extents.try_emplace(label, 1).first->second;
      if (extent == 1) extent = shape[axis];
      const int64_t own = shape[static_cast<int>(labels.find(label))];
      if (shape[axis] != own || (own != extent && own != 1)) {
        throw ShapeError(fmt::format("einsum: axis {} of operand {}, of shape {}, needs length {}",
                                     axis, i, to_string(shape), shape[axis] != own ? own : extent));
      }
    }
  }
  return extents;
}

// A repeated label takes the diagonal, and an axis that would be broadcast is dropped.
Labelled labelled(const UntypedArray& array, const std::string& labels, const Extents& extents) {
  Labelled view{UntypedArray{array.buffer, array.offset, array.dtype, {}, {}}, {}};
  for (int axis = 0; axis < array.shape.size(); ++axis) {
    if (array.shape[axis] != extents.at(labels[axis])) continue;
    if (view.labels.find(labels[axis]) == std::string::npos) {
      view.labels += labels[axis];
      view.array.shape.push_back(array.shape[axis]);
      view.array.strides.push_back(0);
    }
    view.array.strides[static_cast<int>(view.labels.find(labels[axis]))] += array.strides[axis];
  }
  return view;
}

Labelled summed_down_to(const Labelled& x, const std::string& needed, DType dtype) {
  const std::string unused = except(x.labels, needed);
  if (unused.empty()) return x;
  return {reduce(Reducer::Sum, cast(x.array, dtype), dtype, {.axis = x.axes_of(unused)}),
          among(x.labels, needed)};
}

Labelled contract(const Labelled& first, const Labelled& second, const std::string& needed,
                  DType dtype) {
  const Labelled a = summed_down_to(first, needed + second.labels, dtype);
  const Labelled b = summed_down_to(second, needed + first.labels, dtype);
  const std::string shared = among(a.labels, b.labels);
  const std::string batch = among(shared, needed);
  const std::string summed = except(shared, needed);
  const std::string rows = except(a.labels, shared);
  const std::string columns = except(b.labels, shared);
  const Shape shape = joined(a.shape_of(batch + rows), b.shape_of(columns));
  const auto matrices = [&](const Labelled& x, const std::string& down, const std::string& across) {
    const Shape folded{product_of(x.shape_of(batch)), product_of(x.shape_of(down)),
                       product_of(x.shape_of(across))};
    return cast(reshape(transpose(x.array, x.axes_of(batch + down + across)), folded), dtype);
  };
  return {reshape(matmul(matrices(a, rows, summed), matrices(b, summed, columns), {}), shape),
          batch + rows + columns};
}

// Contracts the pair with the smallest result.
void contract_one_pair(std::vector<Labelled>& terms, const std::string& output,
                       const Extents& extents, DType dtype) {
  struct Choice {
    double size = std::numeric_limits<double>::infinity();
    std::size_t first = 0;
    std::size_t second = 1;
    std::string needed{};
  } best;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    for (std::size_t j = i + 1; j < terms.size(); ++j) {
      Choice choice{1, i, j, output};
      for (std::size_t k = 0; k < terms.size(); ++k) {
        if (k != i && k != j) choice.needed += terms[k].labels;
      }
      const std::string both = terms[i].labels + except(terms[j].labels, terms[i].labels);
      for (const char label : among(both, choice.needed)) {
        choice.size *= static_cast<double>(extents.at(label));
      }
      if (choice.size < best.size) best = choice;
    }
  }
  terms[best.first] = contract(terms[best.first], terms[best.second], best.needed, dtype);
  terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(best.second));
}

}  // namespace

UntypedArray einsum(std::string_view subscripts, const Arrays& operands, DType dtype) {
  std::vector<int> ndims;
  ndims.reserve(operands.size());
  for (const UntypedArray& operand : operands) ndims.push_back(operand.shape.size());
  const Subscripts parsed = parse_subscripts(subscripts, ndims);
  const Extents extents = extents_of(parsed, operands);
  std::vector<Labelled> terms;
  terms.reserve(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    terms.push_back(labelled(operands[i], parsed.inputs[i], extents));
  }
  while (terms.size() > 1) contract_one_pair(terms, parsed.output, extents, dtype);
  const Labelled last = summed_down_to(terms[0], parsed.output, dtype);
  const UntypedArray result = transpose(last.array, last.axes_of(parsed.output));
  const bool is_operand =
      BufferAccess::identity(result.buffer) == BufferAccess::identity(operands[0].buffer);
  return is_operand ? evaluate(result) : contiguous(result);
}

}  // namespace cusk::detail::dense
