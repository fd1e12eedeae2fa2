#pragma once

#include <memory>
#include <vector>

#include <cusk/internal/space.hpp>

#include "ranks/channel.hpp"
#include "ranks/route.hpp"
#include "ranks/staging.hpp"

namespace cusk::detail::spread {

class Communicator;
using SharedRanks = std::shared_ptr<const Communicator>;

/// cusk's side of a user's communicator. All that is made on one shares this, so that an error
/// reaches a rank wherever it waits. Communication belongs within together().
class Communicator final : public Ranks {
 public:
  /// Throws ValueError if MPI is not running, or for a communicator that is not one group.
  static SharedRanks of(MPI_Comm given);

  explicit Communicator(MPI_Comm given) : channel_(given) {}

  int rank() const { return channel_.rank(); }
  int size() const { return channel_.size(); }

  void allreduce(void* data, std::size_t bytes, Add add) const override;
  void add_up(std::span<double> sums) const override;
  void together(const std::function<void()>& work) const override;
  void recoverably(const std::function<void()>& work) const override;
  void require_same(std::string_view name, const std::string& text) const override;

  /// Each rank's number.
  std::vector<std::int64_t> allgather(std::int64_t own) const;

  /// The sum of the lower ranks' numbers.
  std::int64_t items_before(std::int64_t own) const;

  /// The route on which each rank is sent that many items.
  Route route_for(const std::vector<std::int64_t>& counts) const;

  /// An item is a place along the first axis. The arrays are contiguous and on one device, and
  /// `meanwhile` must not write `out` or touch `in`. Waits for `out`, but not for `meanwhile`.
  void exchange(const Route& route, const UntypedArray& out, const UntypedArray& in,
                const std::function<void()>& meanwhile = nullptr) const;

  /// The same into a new array.
  UntypedArray exchanged(const Route& route, const UntypedArray& out) const;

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

}  // namespace cusk::detail::spread
