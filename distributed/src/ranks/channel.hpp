#pragma once

// Messages between ranks that no error can leave waiting.
//
// Ranks only ever exchange: each of a pair sends the other one message. A rank that has failed
// answers every message with a refusal, which makes its partner fail too. So all of them come to
// settle(), where they learn the cause, and no message or request is left over.
//
// Sums may also go through MPI's collective. Each has the same length, so that a rank that has
// failed can join the next one, and mark it. A marked sum fails on all ranks, so there is at most
// one.

#include <array>
#include <cstddef>
#include <exception>
#include <functional>
#include <span>

#include <mpi.h>

namespace cusk::detail::mpi {

struct Exchange {
  int rank;
  std::span<const std::byte> out;
  std::span<std::byte> in;
};

/// No cusk::Error, so that nothing mistakes it for a cause that it could handle.
struct PartnerFailed : std::exception {
  const char* what() const noexcept override { return "another rank has failed"; }
};

class Channel {
 public:
  /// Duplicates it.
  explicit Channel(MPI_Comm given);
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// For MPI's own collectives, right after an exchange has shown that all ranks are there.
  MPI_Comm native() const { return own_; }

  /// Calls `meanwhile` while the messages travel. Throws PartnerFailed.
  void exchange(std::span<const Exchange> exchanges,
                const std::function<void()>& meanwhile = nullptr) const;

  /// Whether $CUSK_MPI_ALLREDUCE is 1 on all ranks.
  bool has_collective_sums() const { return for_sums_ != MPI_COMM_NULL; }

  /// Adds all ranks' numbers by MPI's collective. Throws PartnerFailed.
  void add_up(std::span<double> sums);

  /// Ends a stretch of exchanges, which threw `failure` here unless that is null. If it threw on
  /// any rank, this throws on all.
  void settle(const std::exception_ptr& failure);

 private:
  /// The numbers, and last the count of ranks that have failed. Networks add only short messages.
  using Sums = std::array<double, 32>;

  void reduce(Sums& sums, const std::function<void()>& meanwhile = nullptr) const;
  void refuse_until(MPI_Request& all_are_here) const;

  MPI_Comm own_ = MPI_COMM_NULL;
  // Its own communicator, since ranks may join a marked sum before or after they settle.
  MPI_Comm for_sums_ = MPI_COMM_NULL;
  bool has_met_marked_sum_ = false;
  int rank_ = 0;
  int size_ = 1;
  int tag_ = 0;  // It alternates, since a rank may start the next stretch early.
};

}  // namespace cusk::detail::mpi
