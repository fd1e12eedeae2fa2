#include <cusk/internal/loop.hpp>

#include "graph/recording.hpp"

namespace cusk::detail {

Loop::Loop(const Buffer& flag, const std::function<void()>& body)
    : recorded_(std::make_shared<Recorded>(Recording::of(flag.device(), body, &flag))) {}

void Loop::run() const { recorded_->replay(); }

}  // namespace cusk::detail
