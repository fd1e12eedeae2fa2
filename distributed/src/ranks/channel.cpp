#include "ranks/channel.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <cusk/core/error.hpp>

#include "ranks/failure.hpp"

namespace cusk::detail::mpi {
namespace {

constexpr int refusal_tag = 2;

}  // namespace

Channel::Channel(MPI_Comm given) {
  MPI_Comm_dup(given, &own_);
  // No rank could go on after a failure of MPI itself.
  MPI_Comm_set_errhandler(own_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(own_, &rank_);
  MPI_Comm_size(own_, &size_);
  const char* setting = std::getenv("CUSK_MPI_ALLREDUCE");
  int is_wanted = setting != nullptr && std::string_view(setting) == "1" ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &is_wanted, 1, MPI_INT, MPI_MIN, own_);
  if (is_wanted != 0) MPI_Comm_dup(own_, &for_sums_);
}

Channel::~Channel() {
  int is_over = 0;
  MPI_Finalized(&is_over);
  if (is_over != 0) return;
  MPI_Comm_free(&own_);
  if (has_collective_sums()) MPI_Comm_free(&for_sums_);
}

void Channel::exchange(std::span<const Exchange> exchanges,
                       const std::function<void()>& meanwhile) const {
  for (const auto& [partner, out, in] : exchanges) {
    if (std::max(out.size(), in.size()) <= INT_MAX) continue;
    throw OverflowError(fmt::format("ranks {} and {} would exchange over 2 GiB at once",
                                    std::min(rank_, partner), std::max(rank_, partner)));
  }
  const std::size_t count = exchanges.size();
  std::vector<MPI_Request> requests(2 * count);
  std::vector<MPI_Status> statuses(2 * count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto& [partner, out, in] = exchanges[i];
    MPI_Irecv(in.data(), static_cast<int>(in.size()), MPI_BYTE, partner, MPI_ANY_TAG, own_,
              &requests[i]);
    MPI_Isend(out.data(), static_cast<int>(out.size()), MPI_BYTE, partner, tag_, own_,
              &requests[count + i]);
  }
  const std::exception_ptr failure = meanwhile ? failure_of(meanwhile) : nullptr;
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), statuses.data());
  if (failure) std::rethrow_exception(failure);
  for (std::size_t i = 0; i < count; ++i) {
    if (statuses[i].MPI_TAG == refusal_tag) throw PartnerFailed();
  }
}

// The non-blocking form, since a rank that has failed must refuse exchanges meanwhile.
void Channel::reduce(Sums& sums, const std::function<void()>& meanwhile) const {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, sums.data(), static_cast<int>(sums.size()), MPI_DOUBLE, MPI_SUM,
                 for_sums_, &request);
  if (meanwhile) meanwhile();
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void Channel::add_up(std::span<double> sums) {
  while (!sums.empty()) {
    Sums padded{};
    const std::span part = sums.first(std::min(sums.size(), padded.size() - 1));
    std::ranges::copy(part, padded.begin());
    reduce(padded);
    has_met_marked_sum_ = padded.back() != 0;
    if (has_met_marked_sum_) throw PartnerFailed();
    std::copy_n(padded.begin(), part.size(), part.begin());
    sums = sums.subspan(part.size());
  }
}

void Channel::refuse_until(MPI_Request& all_are_here) const {
  std::vector<std::byte> dropped;
  for (int is_done = 0; is_done == 0; MPI_Test(&all_are_here, &is_done, MPI_STATUS_IGNORE)) {
    int has_come = 0;
    MPI_Status offer;
    MPI_Iprobe(MPI_ANY_SOURCE, tag_, own_, &has_come, &offer);
    if (has_come == 0) continue;
    int bytes = 0;
    MPI_Get_count(&offer, MPI_BYTE, &bytes);
    dropped.resize(bytes);
    MPI_Recv(dropped.data(), bytes, MPI_BYTE, offer.MPI_SOURCE, tag_, own_, MPI_STATUS_IGNORE);
    MPI_Send(nullptr, 0, MPI_BYTE, offer.MPI_SOURCE, refusal_tag, own_);
  }
}

void Channel::settle(const std::exception_ptr& failure) {
  Cause cause = cause_of(failure);
  const std::int64_t mark = cause.fingerprint();
  std::array<std::int64_t, 3> least{cause.exists() ? rank_ : size_, mark, -mark};
  const auto find_least = [&] {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, least.data(), least.size(), MPI_INT64_T, MPI_MIN, own_, &request);
    if (failure) refuse_until(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  };
  const bool owes_marked_sum = has_collective_sums() && !std::exchange(has_met_marked_sum_, false);
  Sums marked{};
  marked.back() = 1;
  if (failure && owes_marked_sum) {
    reduce(marked, find_least);
  } else {
    find_least();
    if (owes_marked_sum && least[0] != size_) reduce(marked);
  }
  tag_ = 1 - tag_;

  const auto culprit = static_cast<int>(least[0]);
  if (culprit == size_) return;
  if (least[1] == -least[2]) std::rethrow_exception(failure);
  MPI_Bcast(&cause, sizeof cause, MPI_BYTE, culprit, own_);
  // A type of the user's own cannot travel, but it need not be lost where it was thrown.
  if (rank_ == culprit && cause.is_foreign()) std::rethrow_exception(failure);
  cause.throw_from(culprit);
}

}  // namespace cusk::detail::mpi
