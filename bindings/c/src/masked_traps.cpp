#include "masked_traps.hpp"

#include <optional>

#include <cusk/internal/openmp.hpp>

namespace cusk::detail::c {
namespace {

thread_local std::optional<std::fenv_t> members_own;

}  // namespace

// Without traps, which is the rule, a call is spared the two parallel regions.
MaskedTraps::MaskedTraps() : has_traps_(fegetexcept() > 0) {
  std::fegetenv(&callers_);
  if (!has_traps_) return;
  with_openmp([] {
#pragma omp parallel
    std::feholdexcept(&members_own.emplace());
  });
  // In a forked child, the caller is not a member of that team.
  fedisableexcept(FE_ALL_EXCEPT);
}

MaskedTraps::~MaskedTraps() {
  std::fesetenv(&callers_);
  if (!has_traps_) return;
  with_openmp([this] {
#pragma omp parallel
    {
      // A thread that has joined since would have inherited the caller's.
      std::fesetenv(members_own ? &*members_own : &callers_);
      members_own.reset();
    }
  });
}

}  // namespace cusk::detail::c
