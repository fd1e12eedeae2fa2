#pragma once

#include <cfenv>

namespace cusk::detail::c {

/// Older codes often trap on floating-point exceptions, while a solver looks at a NaN or an
/// infinity after the fact. This masks the traps of the thread and its OpenMP team while it lives,
/// and hides the flags that the thread raises meanwhile.
class MaskedTraps {
 public:
  MaskedTraps();
  ~MaskedTraps();
  MaskedTraps(const MaskedTraps&) = delete;
  MaskedTraps& operator=(const MaskedTraps&) = delete;

 private:
  bool has_traps_;
  std::fenv_t callers_{};
};

}  // namespace cusk::detail::c
