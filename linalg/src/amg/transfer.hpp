#pragma once

#include <optional>

#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/short_product.hpp>
#include <cusk/internal/space.hpp>

#include "amg/level.hpp"
#include "amg/near_null.hpp"
#include "amg/prolongator.hpp"

namespace cusk::detail::amg {

/// P and R between two levels, and R A P. Each first call does its symbolic work and keeps it, so
/// later ones only redo the numbers.
class Transfer {
 public:
  /// For the constant.
  Transfer(Prolongation how, bool is_rounded) : how_(std::move(how)), is_rounded_(is_rounded) {}

  /// For given vectors.
  Transfer(csr::Matrix tentative, bool is_smoothed);

  struct Operands {
    const csr::Matrix& a;
    const std::optional<UntypedArray>& mirrored;  ///< If A is not symmetric.
    const UntypedArray& m;
    double scale;                 ///< Of M against A.
    const Array<double>& radius;  ///< Of the spectrum of their quotient. Only vectors need it.
  };

  struct Operators {
    csr::Matrix p, r;
  };

  Operators operators(const Operands& given);

  /// Returns nothing, and stops smoothing P, if that would fill the coarse matrix in.
  std::optional<csr::Matrix> galerkin_product(const csr::Matrix& a, const Operators& with,
                                              const Space& space = {});

  bool is_rounded() const { return is_rounded_; }
  bool has_vectors() const { return tentative_.has_value(); }

  /// What only an update needs.
  std::size_t plan_bytes() const;

  /// Those of A P.
  std::int64_t inner_entries() const { return a_p_.value().nnz(); }

 private:
  csr::Matrix fitted_prolongator(const Operands& given);

  std::optional<Prolongation> how_;
  std::optional<csr::Matrix> tentative_;
  bool is_rounded_ = false;
  bool smooths_tentative_ = false;
  std::optional<csr::Pattern> p_;
  std::optional<csr::Traced> r_;
  std::optional<csr::ShortProduct> a_t_, a_p_, r_a_p_;
};

}  // namespace cusk::detail::amg
