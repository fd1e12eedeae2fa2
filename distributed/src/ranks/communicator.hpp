#pragma once

#include <memory>
#include <vector>

#include <cusk/internal/space.hpp>

#include "ranks/channel.hpp"
#include "ranks/staging.hpp"

namespace cusk::detail::mpi {

/// cusk's side of a user's communicator. All that is made on one shares this, so that an error
/// reaches a rank wherever it waits. Communication belongs within together().
class Communicator final : public Ranks {
 public:
  /// Throws ValueError if MPI is not running, or for a communicator that is not one group.
  static std::shared_ptr<const Communicator> of(MPI_Comm given);

  explicit Communicator(MPI_Comm given) : channel_(given) {}

  int rank() const override { return channel_.rank(); }
  int size() const override { return channel_.size(); }

  void allreduce(void* data, std::size_t bytes, Add add) const override;
  void add_up(std::span<double> sums) const override;
  void together(const std::function<void()>& work) const override;
  void recoverably(const std::function<void()>& work) const override;
  void require_same(std::string_view name, const std::string& text) const override;
  std::vector<std::int64_t> allgather(std::int64_t own) const override;
  Route route_for(const std::vector<std::int64_t>& counts) const override;
  void exchange(const Route& route, const UntypedArray& out, const UntypedArray& in,
                const std::function<void()>& meanwhile) const override;

  /// How many times this rank has waited for an allreduce.
  std::int64_t reductions() const { return reductions_; }

 private:
  void await_all() const;
  void run_and_settle(const std::function<void()>& work) const;
  std::string text_of(int root, std::string text) const;

  mutable Channel channel_;
  mutable std::shared_ptr<Staging> staging_;
  mutable bool is_within_call_ = false;
  mutable std::int64_t reductions_ = 0;
};

/// Throws as Communicator::of does.
void require_usable(MPI_Comm given);

}  // namespace cusk::detail::mpi
