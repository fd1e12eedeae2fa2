#include "files/progress.hpp"

#include <utility>

#include <cusk/io/progress.hpp>

namespace cusk {
namespace {
thread_local const std::function<void(double)>* innermost_report = nullptr;
}

io::ProgressScope::ProgressScope(std::function<void(double)> report)
    : report_(std::move(report)), outer_(std::exchange(innermost_report, &report_)) {}

io::ProgressScope::~ProgressScope() { innermost_report = outer_; }

void detail::report_progress(std::int64_t done, std::int64_t total) {
  if (innermost_report == nullptr || !*innermost_report || total <= 0) return;
  (*innermost_report)(static_cast<double>(done) / static_cast<double>(total));
}

}  // namespace cusk
