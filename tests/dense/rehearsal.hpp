#pragma once

#include <cusk/internal/rehearsal.hpp>

namespace support {

/// While it lives, work on the CPU also compiles the kernels that a GPU would run.
class Rehearsal {
 public:
  explicit Rehearsal(int architecture = 90) { cusk::detail::dense::rehearse_for(architecture); }
  ~Rehearsal() { cusk::detail::dense::rehearse_for(0); }
  Rehearsal(const Rehearsal&) = delete;
  Rehearsal& operator=(const Rehearsal&) = delete;
};

}  // namespace support
