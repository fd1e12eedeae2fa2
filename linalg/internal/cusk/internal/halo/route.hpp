#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace cusk::detail {

/// Which items of one array go to which ranks, and where theirs land in another. The partners list
/// each other, in the order of the ranks, and their items follow one another.
struct Route {
  struct Leg {
    int rank;
    std::int64_t out;
    std::int64_t in;
  };
  std::vector<Leg> legs{};

  std::int64_t items_out() const { return total(&Leg::out); }
  std::int64_t items_in() const { return total(&Leg::in); }

  Route reversed() const {
    Route back = *this;
    for (Leg& leg : back.legs) std::swap(leg.out, leg.in);
    return back;
  }

 private:
  std::int64_t total(std::int64_t Leg::*side) const {
    std::int64_t sum = 0;
    for (const Leg& leg : legs) sum += leg.*side;
    return sum;
  }
};

}  // namespace cusk::detail
