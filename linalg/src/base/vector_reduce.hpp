#pragma once

// For files listed as KERNELS.

#include <cusk/internal/reduce.hpp>

#include "base/vector_scratch.hpp"

namespace cusk::detail {

template <class Sum>
struct OwnSum {
  int64_t ticket;  ///< An earlier one if the kernel was skipped, as it then is on every rank.
  Sum sum;
};

/// One functor for both cases, which spares compiling each reduction twice.
template <class Finish, class Sum>
struct FinishUnlessDistributed {
  Finish finish;
  OwnSum<Sum>* own;
  int64_t ticket;
  CUSK_HOST_DEVICE void operator()(const Sum& sum) const {
    if (own == nullptr) return finish(sum);
    *own = {ticket, sum};
  }
};

template <class Finish, class Sum>
struct FinishWith {
  Finish finish;
  Sum sum;
  CUSK_HOST_DEVICE void operator()(int64_t /*only*/) const { finish(sum); }
};

/// transform_reduce over all ranks' items. It waits only if there are several ranks.
template <class Terms, class Finish>
static void reduce_vector(const VectorScratch& scratch, int64_t items, const Terms& terms,
                          const Finish& finish, Tiling tiling) {
  using Sum = SumOf<Terms>;
  const bool is_distributed = scratch.space().is_distributed();
  const int64_t ticket = is_distributed ? scratch.next_ticket() : 0;
  transform_reduce(
      scratch, items, terms,
      FinishUnlessDistributed<Finish, Sum>{
          finish, is_distributed ? pointer_to<OwnSum<Sum>>(scratch.own_sum()) : nullptr, ticket},
      tiling);
  if (!is_distributed) return;
  const auto own = download<OwnSum<Sum>>(scratch.own_sum());
  if (own.ticket != ticket) return;
  for_each(scratch.device(), 1,
           FinishWith<Finish, Sum>{finish, scratch.space().allreduce(own.sum)});
}

}  // namespace cusk::detail
