#include "ranks/communicator.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include <fmt/core.h>

#include <cusk/internal/cuda_built.hpp>
#include <cusk/internal/operands.hpp>

#include "ranks/failure.hpp"

namespace cusk::detail::mpi {
namespace {

// The user's communicator keeps ours as an attribute.
int attribute_key() {
  static const int key = [] {
    int made = MPI_KEYVAL_INVALID;
    const auto release = [](MPI_Comm /*of*/, int /*key*/, void* kept, void* /*extra*/) {
      delete static_cast<std::shared_ptr<const Communicator>*>(kept);
      return MPI_SUCCESS;
    };
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release, &made, nullptr);
    return made;
  }();
  return key;
}

void require_running() {
  int has_begun = 0;
  int is_over = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&is_over);
  if (has_begun == 0) throw ValueError("MPI_Init has not been called");
  if (is_over != 0) throw ValueError("MPI_Finalize has been called already");
}

}  // namespace

void require_usable(MPI_Comm given) {
  require_running();
  if (given == MPI_COMM_NULL) throw ValueError("the communicator is MPI_COMM_NULL");
  int joins_groups = 0;
  MPI_Comm_test_inter(given, &joins_groups);
  if (joins_groups != 0) throw ValueError("the communicator must not be an intercommunicator");
}

std::shared_ptr<const Communicator> Communicator::of(MPI_Comm given) {
  require_usable(given);
  std::shared_ptr<const Communicator>* kept = nullptr;
  int is_there = 0;
  MPI_Comm_get_attr(given, attribute_key(), static_cast<void*>(&kept), &is_there);
  if (is_there != 0) return *kept;
  kept = new std::shared_ptr<const Communicator>(std::make_shared<Communicator>(given));
  MPI_Comm_set_attr(given, attribute_key(), kept);
  return *kept;
}

// By recursive doubling, where the lower rank's part is always on the left. MPI's own promises
// neither the same bits on all ranks, nor a way out when one has failed.
void Communicator::allreduce(void* data, std::size_t bytes, Add add) const {
  ++reductions_;
  const std::span own(static_cast<std::byte*>(data), bytes);
  std::vector<std::byte> theirs(bytes);
  const auto swap_with = [this](Exchange one) { channel_.exchange({&one, 1}); };
  const auto paired = static_cast<int>(std::bit_floor(static_cast<unsigned>(size())));
  if (rank() >= paired) {
    swap_with({rank() - paired, own, {}});
    return swap_with({rank() - paired, {}, own});
  }
  const bool stands_in = rank() + paired < size();
  if (stands_in) {
    swap_with({rank() + paired, {}, theirs});
    add(data, theirs.data(), bytes);
  }
  for (int bit = 1; bit < paired; bit *= 2) {
    swap_with({rank() ^ bit, own, theirs});
    if ((rank() & bit) != 0) std::ranges::swap_ranges(own, theirs);
    add(data, theirs.data(), bytes);
  }
  if (stands_in) swap_with({rank() + paired, own, {}});
}

void Communicator::add_up(std::span<double> sums) const {
  if (channel_.has_collective_sums()) {
    ++reductions_;
    return channel_.add_up(sums);
  }
  allreduce(sums.data(), sums.size_bytes(), [](void* left, const void* right, std::size_t bytes) {
    for (std::size_t i = 0; i < bytes / sizeof(double); ++i) {
      static_cast<double*>(left)[i] += static_cast<const double*>(right)[i];
    }
  });
}

// It returns only once every rank has entered it, and then it returns on all.
void Communicator::await_all() const {
  allreduce(nullptr, 0, [](void* /*left*/, const void* /*right*/, std::size_t /*bytes*/) {});
}

void Communicator::run_and_settle(const std::function<void()>& work) const {
  const bool was_within = std::exchange(is_within_call_, true);
  const std::exception_ptr failure = failure_of(work);
  is_within_call_ = was_within;
  channel_.settle(failure);
}

void Communicator::together(const std::function<void()>& work) const {
  if (is_within_call_) return work();
  require_running();
  run_and_settle([&] {
    forbid_in_recording("a call that involves other ranks");
    work();
  });
}

void Communicator::recoverably(const std::function<void()>& work) const {
  // A rank that had failed before would take this call's end for that of the outer one.
  await_all();
  run_and_settle(work);
}

std::vector<std::int64_t> Communicator::allgather(std::int64_t own) const {
  std::vector<std::int64_t> all(size());
  await_all();
  MPI_Allgather(&own, 1, MPI_INT64_T, all.data(), 1, MPI_INT64_T, channel_.native());
  return all;
}

Route Communicator::route_for(const std::vector<std::int64_t>& counts) const {
  std::vector<std::int64_t> coming(size());
  await_all();
  MPI_Alltoall(counts.data(), 1, MPI_INT64_T, coming.data(), 1, MPI_INT64_T, channel_.native());
  Route route;
  for (int other = 0; other < size(); ++other) {
    if (counts[other] + coming[other] > 0) {
      route.legs.push_back({other, counts[other], coming[other]});
    }
  }
  return route;
}

std::string Communicator::text_of(int root, std::string text) const {
  text.resize(allgather(std::ssize(text))[root]);
  await_all();
  MPI_Bcast(text.data(), static_cast<int>(text.size()), MPI_CHAR, root, channel_.native());
  return text;
}

void Communicator::require_same(std::string_view name, const std::string& text) const {
  struct Span {
    std::size_t least, most;
  };
  const std::size_t hash = std::hash<std::string>()(text);
  Span all{hash, hash};
  allreduce(&all, sizeof all, [](void* left, const void* right, std::size_t /*bytes*/) {
    Span& first = *static_cast<Span*>(left);
    const Span& second = *static_cast<const Span*>(right);
    first = {std::min(first.least, second.least), std::max(first.most, second.most)};
  });
  if (all.least == all.most) return;
  const std::vector<std::int64_t> hashes = allgather(static_cast<std::int64_t>(hash));
  const auto odd = std::ranges::find_if(hashes, [&](auto other) { return other != hashes[0]; });
  const auto other = static_cast<int>(odd - hashes.begin());
  const std::string usual = text_of(0, text);
  throw ValueError(
      fmt::format("{} must be the same on all ranks, but rank 0 has {} and rank {} has {}", name,
                  usual, other, text_of(other, text)));
}

void Communicator::exchange(const Route& route, const UntypedArray& out, const UntypedArray& in,
                            const std::function<void()>& meanwhile) const {
  std::size_t item = out.dtype.bytes;
  for (int axis = 1; axis < out.shape.size(); ++axis) item *= out.shape[axis];
  const auto exchanges_at = [&](const std::byte* source, std::byte* target) {
    std::vector<Exchange> exchanges;
    for (const Route::Leg& leg : route.legs) {
      exchanges.push_back({leg.rank, {source, item * leg.out}, {target, item * leg.in}});
      source += item * leg.out;
      target += item * leg.in;
    }
    return exchanges;
  };
  if constexpr (cuda_built) {
    if (out.buffer.device().is_cuda() && !route.legs.empty()) {
      if (!staging_) staging_ = new_staging();
      return carry_from_gpu(*staging_, out, in, meanwhile, [&](auto* source, auto* target) {
        channel_.exchange(exchanges_at(source, target));
      });
    }
  }
  channel_.exchange(exchanges_at(out.data_to_read(), in.data()), meanwhile);
}

}  // namespace cusk::detail::mpi
