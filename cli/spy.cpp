#include "spy.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "output.hpp"

namespace cli {
namespace {

using std::int64_t;

constexpr int64_t most_cells = 320;
constexpr double longest_side = 640;
constexpr double shortest_side = 80;

// Even the lightest stands out from white, so a lone entry shows.
constexpr std::array shades{"#8fb8e0", "#4f8dc9", "#1f62a8", "#08306b"};

int64_t pieces(int64_t length, int64_t piece) { return length == 0 ? 1 : (length - 1) / piece + 1; }

std::string xml_text(const std::string& text) {
  const std::string valid = printable(text);
  std::string escaped;
  for (std::size_t at = 0; at < valid.size(); ++at) {
    const std::string_view rest = std::string_view(valid).substr(at);
    // XML has no way to write these two.
    if (rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF")) {
      escaped += "\uFFFD";
      at += 2;
    } else if (rest[0] == '&' || rest[0] == '<' || rest[0] == '>') {
      escaped += fmt::format("&#{};", static_cast<int>(rest[0]));
    } else {
      escaped += rest[0];
    }
  }
  return escaped;
}

}  // namespace

Spy::Spy(const cusk::Shape& shape)
    : rows_(shape[0]),
      columns_(shape[1]),
      cell_height_(pieces(rows_, most_cells)),
      cell_width_(pieces(columns_, most_cells)),
      down_(pieces(rows_, cell_height_)),
      across_(pieces(columns_, cell_width_)),
      counts_(down_ * across_) {}

// One path for each shade, on a logarithmic scale up to the fullest cell.
std::string Spy::cells() const {
  const double fullest = std::log(static_cast<double>(std::ranges::max(counts_)) + 1);
  const auto shade_of = [&](int64_t count) {
    return static_cast<int>(std::ceil(std::log(static_cast<double>(count) + 1) / fullest *
                                      static_cast<double>(shades.size())));
  };
  std::array<std::string, shades.size()> paths;
  for (int64_t y = 0; y < down_ && total_ > 0; ++y) {
    const int64_t* line = &counts_[y * across_];
    for (int64_t x = 0, end = 0; x < across_; x = end) {
      const int shade = shade_of(line[x]);
      while (end < across_ && shade_of(line[end]) == shade) ++end;
      if (shade > 0) paths.at(shade - 1) += fmt::format("M{} {}h{}v1h-{}z", x, y, end - x, end - x);
    }
  }
  std::string svg;
  for (std::size_t shade = 0; shade < shades.size(); ++shade) {
    if (paths.at(shade).empty()) continue;
    svg += fmt::format("<path fill='{}' d='{}'/>\n", shades.at(shade), paths.at(shade));
  }
  return svg;
}

std::string Spy::draw(const std::string& title) const {
  const double longest = static_cast<double>(std::max<int64_t>({rows_, columns_, 1}));
  const auto side = [&](int64_t length) {
    return std::max(shortest_side,
                    std::round(longest_side * static_cast<double>(length) / longest));
  };
  const double width = side(columns_);
  const double height = side(rows_);
  const std::string legend =
      cell_height_ == 1 && cell_width_ == 1
          ? ""
          : fmt::format("Each cell is {} x {}; the darkest holds {} entries.", cell_height_,
                        cell_width_, std::ranges::max(counts_));
  return fmt::format(
      R"(<svg xmlns='http://www.w3.org/2000/svg' width='790' height='{page}' viewBox='0 0 790 {page}' font-family='sans-serif' font-size='14'>
<title>{title}</title>
<rect width='790' height='{page}' fill='white'/>
<text x='120' y='28' font-size='17'>{title}</text>
<text x='120' y='50'>{rows} x {columns}, {total} entries</text>
<text x='120' y='80'>0</text><text x='{right}' y='80' text-anchor='end'>{last_column}</text>
<text x='112' y='100' text-anchor='end'>0</text><text x='112' y='{bottom}' text-anchor='end'>{last_row}</text>
<g transform='translate(120 88) scale({x_scale} {y_scale})' shape-rendering='crispEdges'>
{cells}</g>
<rect x='119.5' y='87.5' width='{frame_width}' height='{frame_height}' fill='none' stroke='#555'/>
<text x='120' y='{below}'>{legend}</text>
</svg>
)",
      fmt::arg("title", xml_text(title)), fmt::arg("page", height + 130), fmt::arg("rows", rows_),
      fmt::arg("columns", columns_), fmt::arg("total", total_), fmt::arg("right", 120 + width),
      fmt::arg("bottom", 88 + height), fmt::arg("below", 112 + height),
      fmt::arg("last_column", std::max<int64_t>(columns_ - 1, 0)),
      fmt::arg("last_row", std::max<int64_t>(rows_ - 1, 0)),
      fmt::arg("x_scale", width / static_cast<double>(across_)),
      fmt::arg("y_scale", height / static_cast<double>(down_)), fmt::arg("frame_width", width + 1),
      fmt::arg("frame_height", height + 1), fmt::arg("cells", cells()), fmt::arg("legend", legend));
}

}  // namespace cli
