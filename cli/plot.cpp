#include "plot.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/core.h>

namespace cli {
namespace {

// The frame of the plot, in a picture of 760 by 480.
constexpr double left = 90;
constexpr double right = 730;
constexpr double top = 75;
constexpr double bottom = 420;

// The least of 1, 2, 5, 10, 20 and so on that cuts the range into at most 8 parts.
double tick_step(double range) {
  for (double power = 1;; power *= 10) {
    for (const double factor : {1, 2, 5}) {
      if (8 * factor * power >= range) return factor * power;
    }
  }
}

class Scales {
 public:
  Scales(const cusk::linalg::Report& report, double rtol)
      : last_(std::max(1.0, static_cast<double>(report.iterations))) {
    for (const double value : report.history) include(value);
    include(report.relative_residual);
    include(rtol);
    low_ = std::min(low_, high_ - 1);
    decades_per_tick_ = tick_step(high_ - low_);
    low_ = std::floor(low_ / decades_per_tick_) * decades_per_tick_;
    high_ = std::ceil(high_ / decades_per_tick_) * decades_per_tick_;
  }

  double x(double iteration) const { return left + (right - left) * iteration / last_; }

  // Zero is drawn at the bottom, and what is not finite at the top.
  double y(double residual) const {
    return y_of_decade(std::isfinite(residual) ? std::clamp(std::log10(residual), low_, high_)
                                               : high_);
  }

  std::string grid() const {
    std::string svg;
    const auto line = [&](double x1, double y1, double x2, double y2) {
      svg +=
          fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' stroke='#ddd'/>\n", x1, y1, x2, y2);
    };
    for (int tick = 0; low_ + tick * decades_per_tick_ <= high_; ++tick) {
      const double decade = low_ + tick * decades_per_tick_;
      line(left, y_of_decade(decade), right, y_of_decade(decade));
      svg += fmt::format("<text x='{}' y='{:.1f}' text-anchor='end'>1e{}</text>\n", left - 8,
                         y_of_decade(decade) + 5, static_cast<int>(decade));
    }
    for (int tick = 0; tick * tick_step(last_) <= last_; ++tick) {
      const double iteration = tick * tick_step(last_);
      line(x(iteration), top, x(iteration), bottom);
      svg += fmt::format("<text x='{:.1f}' y='{}' text-anchor='middle'>{:.0f}</text>\n",
                         x(iteration), bottom + 20, iteration);
    }
    return svg;
  }

 private:
  void include(double value) {
    if (!std::isfinite(value) || value <= 0) return;
    low_ = std::min(low_, std::floor(std::log10(value)));
    high_ = std::max(high_, std::ceil(std::log10(value)));
  }
  double y_of_decade(double decade) const {
    return bottom - (bottom - top) * (decade - low_) / (high_ - low_);
  }

  double last_;
  double low_ = 0;
  double high_ = 0;
  double decades_per_tick_ = 1;
};

// A long history keeps the extremes of each stretch, so that no peak is lost.
std::string points_of(std::span<const double> history, const Scales& scales) {
  const std::size_t stretch = history.size() / 1000 + 1;
  std::string points;
  for (std::size_t first = 0; first < history.size(); first += stretch) {
    const auto part = history.subspan(first, std::min(stretch, history.size() - first));
    const auto [least, most] = std::minmax_element(part.begin(), part.end());
    for (auto at = part.begin(); at != part.end(); ++at) {
      if (at != least && at != most) continue;
      const auto iteration = static_cast<double>(&*at - history.data());
      points += fmt::format("{:.1f},{:.1f} ", scales.x(iteration), scales.y(*at));
    }
  }
  return points;
}

}  // namespace

std::string plot_history(const cusk::linalg::Report& report, double rtol) {
  const Scales scales(report, rtol);
  return fmt::format(
      R"(<svg xmlns='http://www.w3.org/2000/svg' width='760' height='480' viewBox='0 0 760 480' font-family='sans-serif' font-size='14'>
<title>{title}</title>
<rect width='760' height='480' fill='white'/>
<text x='{left}' y='28' font-size='17'>{title}</text>
<path d='M{left} 53h28' stroke='#0b5cad' stroke-width='2'/><text x='126' y='58'>the method's estimate</text>
<circle cx='310' cy='53' r='5' fill='#c2410c'/><text x='322' y='58'>recomputed: {residual:.3g}</text>
<path d='M520 53h28' stroke='#555' stroke-dasharray='6 4'/><text x='556' y='58'>tolerance: {rtol:.3g}</text>
{grid}<path d='M{left} {top}V{bottom}H{right}' fill='none' stroke='black'/>
<text x='410' y='467' text-anchor='middle'>iteration</text>
<text transform='translate(24 248) rotate(-90)' text-anchor='middle'>relative residual |b - Ax| / |b|</text>
<path d='M{left} {tolerance_y:.1f}H{right}' stroke='#555' stroke-dasharray='6 4'/>
<polyline points='{points}' fill='none' stroke='#0b5cad' stroke-width='2' stroke-linejoin='round'/>
<circle cx='{end_x:.1f}' cy='{end_y:.1f}' r='5' fill='#c2410c'/>
</svg>
)",
      fmt::arg("title",
               fmt::format("{}, preconditioner {}: {} at iteration {}", to_string(report.method),
                           to_string(report.precond), to_string(report.status), report.iterations)),
      fmt::arg("left", left), fmt::arg("right", right), fmt::arg("top", top),
      fmt::arg("bottom", bottom), fmt::arg("residual", report.relative_residual),
      fmt::arg("rtol", rtol), fmt::arg("grid", scales.grid()),
      fmt::arg("tolerance_y", scales.y(rtol)),
      fmt::arg("points", points_of(report.history, scales)),
      fmt::arg("end_x", scales.x(static_cast<double>(report.iterations))),
      fmt::arg("end_y", scales.y(report.relative_residual)));
}

}  // namespace cli
