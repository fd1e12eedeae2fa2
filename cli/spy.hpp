#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <cusk/core/shape.hpp>

namespace cli {

/// A matrix's pattern, counted in cells so that the picture's size is bounded.
class Spy {
 public:
  explicit Spy(const cusk::Shape& shape);

  void add(std::int64_t row, std::int64_t column) {
    ++counts_[row / cell_height_ * across_ + column / cell_width_];
    ++total_;
  }

  /// An SVG document.
  std::string draw(const std::string& title) const;

 private:
  std::string cells() const;

  std::int64_t rows_, columns_;
  std::int64_t cell_height_, cell_width_;
  std::int64_t down_, across_;
  std::vector<std::int64_t> counts_;
  std::int64_t total_ = 0;
};

}  // namespace cli
