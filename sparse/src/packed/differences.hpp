#pragma once

#include <cusk/internal/packed_state.hpp>

namespace cusk::detail {

/// A sum of the ways in which a matrix differs from its snapshot.
struct Differences {
  int32_t values = 0;
  int32_t pattern = 0;

  friend CUSK_HOST_DEVICE Differences operator+(Differences a, Differences b) {
    return {a.values | b.values, a.pattern | b.pattern};
  }

  Change change() const {
    if (pattern != 0) return Change::pattern;
    return values != 0 ? Change::values : Change::none;
  }
};

}  // namespace cusk::detail
