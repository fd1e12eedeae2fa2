#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace bench {

struct Timing {
  double cold_ms;
  double ms;
};

double median(std::vector<double> samples);

/// The wall time of `work` between two synchronizations.
double time_once(const std::function<void()>& work);

/// A first call alone, then the median time per call over several runs of `calls` calls.
Timing time_calls(const std::function<void()>& work, int calls);

/// The time on the line "LABEL  MS ms" of a peer's log, or NaN.
double logged_ms(const std::filesystem::path& log, const std::string& label);

/// The bytes read plus written per second by a 2 GiB device copy.
double copy_bandwidth();

}  // namespace bench
