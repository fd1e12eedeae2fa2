// Which rows and which device a rank takes.

#include <cstdlib>
#include <numeric>
#include <string_view>

#include <fmt/core.h>

#include <cusk/distributed/ranks.hpp>
#include <cusk/internal/home_gpu.hpp>
#include <cusk/internal/ranks_of.hpp>

#include "ranks/communicator.hpp"

namespace cusk {

std::shared_ptr<const detail::Ranks> detail::mpi::ranks_of(MPI_Comm communicator) {
  return Communicator::of(communicator);
}

std::int64_t detail::mpi::items_before(MPI_Comm communicator, std::int64_t own) {
  return Communicator::of(communicator)->items_before(own);
}

namespace distributed {

using detail::mpi::Communicator;

Range even_share(MPI_Comm communicator, std::int64_t total) {
  detail::mpi::require_usable(communicator);
  if (total < 0) throw ValueError(fmt::format("total must not be negative, but is {}", total));
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &ranks);
  constexpr std::int64_t multiple_of_all_nodes = 840;
  const std::int64_t unit = std::gcd(total, multiple_of_all_nodes);
  const std::int64_t each = total / unit / ranks;
  const std::int64_t with_one_more = total / unit % ranks;
  return {unit * (each * rank + std::min<std::int64_t>(rank, with_one_more)),
          unit * (each + (rank < with_one_more ? 1 : 0))};
}

Device device_for(MPI_Comm communicator) {
  const auto ranks = Communicator::of(communicator);
  Device chosen = Device::cpu();
  ranks->together([&] {
    ranks->allgather(0);  // No rank that has failed would join the split.
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    int place = 0;
    MPI_Comm_rank(machine, &place);
    MPI_Comm_free(&machine);

    const char* variable = std::getenv("CUSK_DEVICE");
    const std::string_view named = variable != nullptr ? variable : "";
    const bool takes_turns = named.empty() || named == "cuda";
    if (!named.empty()) chosen = Device::parse(named);
    if (takes_turns && gpu_count() > 0) chosen = Device::cuda(place % gpu_count());
    if (chosen.is_cpu()) return;
    // First, because Device::current() tries a kernel on the thread's GPU.
    detail::set_home_gpu(chosen);
    if (named.empty() && Device::current().is_cpu()) chosen = Device::cpu();
  });
  return chosen;
}

void together(MPI_Comm communicator, const std::function<void()>& work) {
  Communicator::of(communicator)->together(work);
}

}  // namespace distributed
}  // namespace cusk
