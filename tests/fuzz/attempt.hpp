#pragma once

#include <cusk/core/error.hpp>

namespace fuzz {

/// Any other exception is a finding.
template <class Load>
void attempt(const Load& load) {
  try {
    load();
  } catch (const cusk::Error&) {
    // A refusal is a right answer.
  }
}

}  // namespace fuzz
