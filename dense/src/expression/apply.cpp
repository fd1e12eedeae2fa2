// Turns NumPy's operations into nodes whose operands all have one type.

#include <cmath>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/dense/elementwise.hpp>

#include "expression/compose.hpp"

namespace cusk::detail::dense {
namespace {

DType common_type(const Term& a, const Term& b) {
  return promote(OperandType{a.dtype(), a.node().weak}, OperandType{b.dtype(), b.node().weak});
}

// Only a weak integer can fail to fit: it takes its neighbour's type.
bool fits(const Term& x, DType dtype) {
  if (!x.node().weak || !is_integer(x.dtype()) || !is_integer(dtype)) return true;
  return value_of<double>(cast(x, dtype)) == value_of<double>(x);
}

// float16 is rounded after each operation, as in NumPy.
Term operate(Op op, DType common, std::vector<Term> operands) {
  if (!accepts(op, common)) {
    throw ValueError(fmt::format("{} is not defined for {}", operation(op).name, name_of(common)));
  }
  const DType working = working_type(op, common);
  const DType result = result_type(op, common);
  for (Term& operand : operands) operand = cast(fitted(operand, working), computed_in(working));
  return cast(join({.op = op, .dtype = computed_in(result)}, std::move(operands)), result);
}

// Exact for any two integers, also where no type holds both.
Term compare(Op op, const Term& a, const Term& b) {
  const DType common = common_type(a, b);
  if (!fits(a, common) || !fits(b, common)) {
    return compare(op, cast(a, a.dtype()), cast(b, b.dtype()));
  }
  if (!is_integer(a.dtype()) || !is_integer(b.dtype()) || is_integer(common)) {
    return operate(op, common, {a, b});
  }
  const bool first_is_signed = a.dtype().kind == Kind::signed_integer;
  return where(first_is_signed ? a < 0 : b < 0,
               first_is_signed ? operate(op, int64, {a, 0}) : operate(op, int64, {0, b}),
               operate(op, uint64, {cast(a, uint64), cast(b, uint64)}));
}

Term power(const Term& base, const Term& exponent) {
  const DType working = working_type(Op::pow, common_type(base, exponent));
  if (is_constant(exponent) && exponent.dtype().kind != Kind::complex) {
    const auto value = value_of<double>(exponent);
    if (value < 0 && is_integer(working)) {
      throw ValueError("an integer cannot be raised to a negative power: convert it with astype");
    }
    if (value == 2) return apply(Op::square, cast(base, working));
    if (value == 0.5) return apply(Op::sqrt, cast(base, working));
  }
  return operate(Op::pow, working, {base, exponent});
}

}  // namespace

Term fitted(const Term& x, DType dtype) {
  if (!fits(x, dtype)) {
    throw OverflowError(fmt::format("the integer {:.0f} is out of range for {}",
                                    value_of<double>(x), name_of(dtype)));
  }
  return cast(x, dtype);
}

Term apply(Op op, const Term& x) { return operate(op, x.dtype(), {x}); }

Term apply(Op op, const Term& a, const Term& b) {
  if (operation(op).rule == Rule::test) return compare(op, a, b);
  if (op == Op::pow) return power(a, b);
  // A bound beyond the type's range clips nothing.
  if ((op == Op::minimum || op == Op::maximum) && !fits(b, common_type(a, b)) &&
      (value_of<double>(b) > 0) == (op == Op::minimum)) {
    return cast(a, common_type(a, b));
  }
  return operate(op, common_type(a, b), {a, b});
}

Term where(const Term& condition, const Term& a, const Term& b) {
  const DType common = common_type(a, b);
  return join({.op = Op::where, .dtype = common},
              {cast(condition, boolean), fitted(a, common), fitted(b, common)});
}

Term round(const Term& x, int decimals) {
  if (!is_inexact(x.dtype()) && decimals >= 0) return x;
  if (decimals == 0) return apply(Op::rint, x);
  const double scale = std::pow(10.0, std::min(std::abs(static_cast<double>(decimals)), 308.0));
  const Term wide = cast(x, computed_in(inexact_or_double(x.dtype())));
  if (decimals < 0) {
    const Term multiples = apply(Op::rint, wide / scale);
    return cast(where(multiples == 0, multiples, multiples * scale), x.dtype());
  }
  const Term scaled = wide * scale;
  return cast(where(apply(Op::isfinite, scaled), apply(Op::rint, scaled) / scale, wide), x.dtype());
}

Term isclose(const Term& a, const Term& b, const CloseOptions& options) {
  const DType working = inexact_or_double(common_type(a, b));
  const Term x = cast(a, working);
  const Term y = cast(b, working);
  const Term near = apply(Op::abs, x - y) <= options.atol + options.rtol * apply(Op::abs, y);
  const Term close = (near && apply(Op::isfinite, y)) || x == y;
  return options.equal_nan ? close || (apply(Op::isnan, x) && apply(Op::isnan, y)) : close;
}

}  // namespace cusk::detail::dense
