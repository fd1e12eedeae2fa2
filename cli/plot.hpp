#pragma once

#include <string>

#include <cusk/linalg/report.hpp>

namespace cli {

/// An SVG document of the residual history, with the tolerance and the recomputed residual.
std::string plot_history(const cusk::linalg::Report& report, double rtol);

}  // namespace cli
