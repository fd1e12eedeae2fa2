#include "krylov/methods.hpp"

#include <algorithm>

namespace cusk::detail {
namespace {

using linalg::Method;
using Sizes = MethodRow::Sizes;

template <KrylovPointer (*Make)(const Problem&)>
KrylovPointer without_sizes(const Problem& problem, Sizes /*sizes*/) {
  return Make(problem);
}

template <bool IsFlexible>
KrylovPointer cg_for(const Problem& problem, Sizes /*sizes*/) {
  return make_cg(problem, IsFlexible);
}

template <bool IsFlexible>
KrylovPointer gmres_for(const Problem& problem, Sizes sizes) {
  return make_gmres(problem, sizes.restart, IsFlexible);
}

KrylovPointer idr_for(const Problem& problem, Sizes sizes) {
  return make_idr(problem, sizes.shadow_vectors);
}

// The direct method is FGMRES, with LU factors as its preconditioner.
constexpr std::array method_rows = std::to_array<MethodRow>({
    {Method::automatic, "auto", MethodFamily::general, nullptr, {"direct_memory_limit"}},
    {Method::cg, "cg", MethodFamily::cg, cg_for<false>},
    {Method::fcg, "fcg", MethodFamily::cg, cg_for<true>},
    {Method::minres, "minres", MethodFamily::minres, without_sizes<make_minres>},
    {Method::gmres, "gmres", MethodFamily::general, gmres_for<false>, {"restart"}},
    {Method::fgmres, "fgmres", MethodFamily::general, gmres_for<true>, {"restart"}},
    {Method::bicgstab, "bicgstab", MethodFamily::general, without_sizes<make_bicgstab>},
    {Method::idr, "idr", MethodFamily::general, idr_for, {"shadow_vectors"}},
    {Method::lsqr, "lsqr", MethodFamily::least_squares, without_sizes<make_lsqr>},
    {Method::lsmr, "lsmr", MethodFamily::least_squares, without_sizes<make_lsmr>},
    {Method::direct, "direct", MethodFamily::general, gmres_for<true>, {"direct_memory_limit"}},
    {Method::cg_single_reduction, "cg-single-reduction", MethodFamily::cg,
     without_sizes<make_single_reduction_cg>},
    {Method::least_squares,
     "least-squares",
     MethodFamily::least_squares,
     nullptr,
     {"direct_memory_limit"}},
});

}  // namespace

std::span<const MethodRow> method_table() { return method_rows; }

const MethodRow& row_of(Method method) {
  return method_rows.at(std::ranges::find(method_rows, method, &MethodRow::kind) -
                        method_rows.begin());
}

}  // namespace cusk::detail
