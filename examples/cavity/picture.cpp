#include "picture.hpp"

#include <array>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <vector>

#include <cusk/io/error.hpp>

namespace {

constexpr double side = 500;

// Marching squares: a line joins the points at which a cell's edges cross the level.
std::string contour(const std::vector<double>& values, int cells, double level) {
  std::ostringstream path;
  path << std::fixed << std::setprecision(1);
  constexpr std::array<std::array<int, 2>, 5> corners{{{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}}};
  for (int cell = 0; cell < cells * cells; ++cell) {
    const int x = cell % cells;
    const int y = cell / cells;
    bool starts = true;
    for (int edge = 0; edge < 4; ++edge) {
      const auto [ax, ay] = corners.at(edge);
      const auto [bx, by] = corners.at(edge + 1);
      const double a = values[(y + ay) * (cells + 1) + x + ax] - level;
      const double b = values[(y + by) * (cells + 1) + x + bx] - level;
      if ((a < 0) == (b < 0)) continue;
      const double share = a / (a - b);
      path << (starts ? 'M' : 'L') << side * (x + ax + share * (bx - ax)) / cells << ' '
           << side * (1 - (y + ay + share * (by - ay)) / cells);
      starts = !starts;
    }
  }
  return path.str();
}

}  // namespace

void draw_streamlines(const std::filesystem::path& path, const Flow& flow) {
  const Flow::Field psi = flow.stream_function();
  const std::vector<double> values = psi.to_vector();
  const double vortex = min(psi).item();
  const double eddy = max(psi).item();

  std::ofstream svg(path);
  svg << "<svg xmlns='http://www.w3.org/2000/svg' viewBox='-20 -40 540 560' fill='none' "
         "stroke-linecap='round'>\n<rect x='-20' y='-40' width='540' height='560' fill='white'/>\n"
      << "<text y='-14' fill='black' font-family='sans-serif'>Re = " << Flow::reynolds
      << ", t = " << flow.time() << "; the lid moves right</text>\n";
  const auto draw = [&](double level, const char* colour) {
    svg << "<path stroke='" << colour << "' d='" << contour(values, flow.cells(), level) << "'/>\n";
  };
  for (const double share : {0.001, 0.01, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97}) {
    draw(share * vortex, "steelblue");
  }
  // Below this, they would be the solver's residual.
  if (eddy > 1e-7) {
    for (const double share : {0.02, 0.1, 0.4, 0.8}) draw(share * eddy, "firebrick");
  }
  svg << "<rect width='" << side << "' height='" << side << "' stroke='black'/>\n</svg>\n";
  if (!svg.flush()) throw cusk::io::FileError("cannot write " + path.string());
}
