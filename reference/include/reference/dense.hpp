#pragma once

// NumPy's functions by their definitions, in a type that holds every element type exactly.

#include <complex>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <reference/array.hpp>

namespace reference {

using Number = std::complex<long double>;
using Numbers = std::vector<Number>;

/// In row-major order.
struct Dense {
  Integers shape;
  Numbers values;

  /// Broadcasts: `index` may have more axes, and any value along an axis of length one.
  Number at(const Integers& index) const;
};

std::vector<Integers> indices_of(const Integers& shape);
Dense generate(const Integers& shape, const std::function<Number(const Integers&)>& element);
Dense flattened(Dense a);

/// Of two arrays, broadcast.
Dense combine(const Dense& a, const Dense& b, const std::function<Number(Number, Number)>& f);

/// Replaces each line along an axis by `f` of it. All results have one length.
Dense map_lines(const Dense& a, int axis, const std::function<Numbers(const Numbers&)>& f);

/// `f` of each group of elements that differ only along `axes`, which are kept with length one.
Dense reduce(const Dense& a, const Integers& axes, const std::function<Number(const Numbers&)>& f);

/// With a letter for each axis, and no ellipsis. Axes of length one broadcast.
Dense einsum(const std::vector<std::string>& inputs, const std::string& output,
             const std::vector<Dense>& operands);

// Single elements.

/// NumPy's kind ('b', 'i', 'u', 'f' or 'c') and size.
struct ElementType {
  char kind;
  int bytes;
};

/// Integers wrap around, and floats round.
Number convert(Number x, ElementType type);

/// The element-wise function of that name, for arguments of `type`, before its result is rounded.
Number unary(std::string_view name, Number x, ElementType type);
Number binary(std::string_view name, Number a, Number b, ElementType type);

bool is_nan(Number x);

// Lines.

/// The reduction of that name.
Number statistic(std::string_view name, const Numbers& line);
long double vector_norm(const Numbers& line, long double order);

bool sorts_before(Number a, Number b);
Numbers argsort(const Numbers& line);
Numbers sort(Numbers line);

/// `mode` is one of numpy.pad's, other than "constant".
Numbers pad(const Numbers& line, std::int64_t before, std::int64_t after, std::string_view mode);
Numbers gradient(const Numbers& f, const Numbers& x, int edge_order);
Number interp(long double x, const Numbers& xp, const Numbers& fp);

}  // namespace reference
