#include <ostream>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/core/graph.hpp>
#include <cusk/internal/pending_reads.hpp>
#include <cusk/internal/trace.hpp>

#include "graph/recording.hpp"

namespace cusk {
namespace {

thread_local bool handle_was_lost = false;

void require_same_work(const detail::Recorded& first, const detail::Recorded& second) {
  if (first.operands != second.operands) {
    throw ValueError(
        "the block uses other arrays at its next call, as after swapping containers or pointers, "
        "which a replay cannot do: use assign(), or record two steps that end where they began");
  }
  if (first.scalars != second.scalars) {
    throw ValueError(
        "the block uses other C++ scalars at its next call, which a replay cannot do: keep a "
        "number that varies in a 0-d array");
  }
}

}  // namespace

void detail::note_lost_handle() noexcept { handle_was_lost = true; }

Graph Graph::record(const std::function<void()>& block, Device device) {
  const detail::Phase phase("graph recording");
  if (!block) throw ValueError("the block to record is an empty function");
  const auto checked = [&] {
    handle_was_lost = false;
    block();
    if (handle_was_lost) detail::throw_rebinding_in_recording();
  };
  auto recorded =
      std::make_shared<detail::Recorded>(detail::Recording::of(device, checked, nullptr));
  // No handle sees a swap of containers or a change to a C++ scalar, but a second call shows it. A
  // block that hands out a new array gets none, since it would hand out one that no replay fills.
  if (!recorded->has_escaped_temporary()) {
    require_same_work(*recorded, detail::Recording::again(*recorded, checked));
  }
  return Graph(std::move(recorded));
}

void Graph::replay(std::int64_t times) const {
  const detail::Phase phase("graph replay");
  if (times < 0) throw ValueError(fmt::format("cannot replay a graph {} times", times));
  detail::announce_write(nullptr);
  for (std::int64_t time = 0; time < times; ++time) recorded_->replay();
}

Device Graph::device() const { return recorded_->device; }

std::size_t Graph::size() const { return recorded_->log.entries().size(); }

std::string Graph::to_dot() const { return recorded_->log.to_dot(); }

std::string to_string(const Graph& graph) { return graph.recorded_->log.to_text(); }

std::ostream& operator<<(std::ostream& out, const Graph& graph) { return out << to_string(graph); }

}  // namespace cusk
