#include <ostream>
#include <string>
#include <vector>

#include <cusk/core/detail/untyped_array.hpp>

#include "array/number_format.hpp"

namespace cusk::detail {
namespace {

// NumPy's default print options.
constexpr std::int64_t summary_threshold = 1000;
constexpr std::int64_t edge_items = 3;
constexpr std::size_t line_width = 75;

UntypedArray edge_of(UntypedArray array, int axis, bool leading) {
  if (!leading) array.offset += (array.shape[axis] - edge_items) * array.strides[axis];
  array.shape[axis] = edge_items;
  return array;
}

// Copies what a summary shows, so that a large array never leaves its device.
void copy_edges(const UntypedArray& shown, const UntypedArray& array, int axis) {
  if (axis == array.shape.size()) return assign(shown, array);
  if (shown.shape[axis] == array.shape[axis]) return copy_edges(shown, array, axis + 1);
  for (const bool leading : {true, false}) {
    copy_edges(edge_of(shown, axis, leading), edge_of(array, axis, leading), axis + 1);
  }
}

class Layout {
 public:
  Layout(const Shape& full, const UntypedArray& shown)
      : full_(full), shown_(shown.shape), texts_(format_elements(shown)) {}

  /// The next block of elements, whose first axis is `axis`.
  std::string block(int axis) {
    if (axis == shown_.size()) return texts_[next_++];
    std::vector<std::string> items;
    for (std::int64_t i = 0; i < shown_[axis]; ++i) {
      if (i == edge_items && shown_[axis] != full_[axis]) items.emplace_back("...");
      items.push_back(block(axis + 1));
    }
    const int inner_axes = shown_.size() - axis - 1;
    const std::string indent(axis + 1, ' ');
    if (inner_axes == 0) return "[" + wrapped(items, indent) + "]";
    const std::string separator = std::string(inner_axes, '\n') + indent;
    std::string text;
    for (const std::string& item : items) text += (text.empty() ? "[" : separator) + item;
    return text + "]";
  }

 private:
  // Leaves as much room for closing brackets as the opening ones took.
  static std::string wrapped(const std::vector<std::string>& items, const std::string& indent) {
    std::string text;
    std::size_t column = indent.size();
    for (const std::string& item : items) {
      if (!text.empty() && column + 1 + item.size() + indent.size() > line_width) {
        text.erase(text.find_last_not_of(' ') + 1);
        text += "\n" + indent;
        column = indent.size();
      } else if (!text.empty()) {
        text += ' ';
        ++column;
      }
      text += item;
      column += item.size();
    }
    return text;
  }

  Shape full_;
  Shape shown_;
  std::vector<std::string> texts_;
  std::size_t next_ = 0;
};

}  // namespace

void print(std::ostream& out, const UntypedArray& array) {
  if (array.size() == 0) {
    out << "[]";
    return;
  }
  Shape shape;
  for (const std::int64_t extent : array.shape) {
    const bool cut = array.size() > summary_threshold && extent > 2 * edge_items;
    shape.push_back(cut ? 2 * edge_items : extent);
  }
  const UntypedArray shown = allocate(array.dtype, shape, Device::cpu());
  copy_edges(shown, array, 0);
  out << Layout(array.shape, shown).block(0);
}

}  // namespace cusk::detail
