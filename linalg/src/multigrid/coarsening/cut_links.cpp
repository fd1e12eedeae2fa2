#include "multigrid/coarsening/cut_links.hpp"

#include <cusk/internal/for_each.hpp>

namespace cusk::detail::amg {
namespace {

// With no strong link to compete for, such a row wins its own auction.
struct RootCutRow {
  const int32_t *rows, *indptr, *positions;
  const std::uint8_t* links;
  std::uint8_t* roles;

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    if (static_cast<Role>(roles[rows[i]]) != Role::weakly_linked) return;
    for (int32_t k = indptr[i]; k < indptr[i + 1]; ++k) {
      if ((links[positions[k]] & smoothing) == 0) continue;
      roles[rows[i]] = static_cast<std::uint8_t>(Role::strongly_linked);
      return;
    }
  }
};

}  // namespace

void root_cut_rows(const Border& border, const Links& links) {
  for_each(links.roles.device(), border.rows.size(),
           RootCutRow{csr::values_in<int32_t>(border.rows), csr::values_in<int32_t>(border.indptr),
                      csr::values_in<int32_t>(border.positions), pointer(links.of_entries),
                      pointer(links.roles)});
}

}  // namespace cusk::detail::amg
