#include "numpy/npy_header.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include <fmt/core.h>

#include <cusk/io/error.hpp>

#include "files/messages.hpp"
#include "transfer/hyperslab.hpp"

namespace cusk::detail {
namespace {

using std::int64_t;

constexpr std::string_view magic = "\x93NUMPY";
constexpr int64_t longest_header = 65535;
constexpr std::string_view kind_letters = "biufc";  // In the order of DType::Kind.
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

[[noreturn]] void refuse_header(const std::string& subject, std::string_view cause) {
  throw io::FormatError(fmt::format("{} is not a valid .npy array: {}", subject, cause));
}

std::optional<Encoding> encoding_of(std::string_view descr) {
  const bool has_order = descr.find_first_of("<>|=") == 0;
  const bool swapped = descr.find_first_of("<>") == 0 && descr[0] != native_order;
  if (has_order) descr.remove_prefix(1);
  const std::size_t kind = descr.empty() ? std::string_view::npos : kind_letters.find(descr[0]);
  if (kind == std::string_view::npos) return std::nullopt;
  std::size_t bytes = 0;
  const char* last = descr.data() + descr.size();
  if (std::from_chars(descr.data() + 1, last, bytes).ptr != last) return std::nullopt;
  const auto dtype = element_type(static_cast<DType::Kind>(kind), bytes);
  if (!dtype) return std::nullopt;
  return Encoding{*dtype, swapped};
}

// The few Python literals that a header's dictionary holds.
class Dictionary {
 public:
  Dictionary(std::string_view text, const std::string& subject) : rest_(text), subject_(subject) {}

  void read_into(NpyHeader& header) {
    std::vector<std::string> keys;
    expect("{");
    while (!accept("}")) {
      keys.push_back(string());
      expect(":");
      read_value(keys.back(), header);
      accept(",");
    }
    std::ranges::sort(keys);
    if (keys != std::vector<std::string>{"descr", "fortran_order", "shape"}) {
      refuse_header(subject_, "its header must have descr, fortran_order and shape, once each");
    }
  }

 private:
  void read_value(const std::string& key, NpyHeader& header) {
    if (key == "descr") {
      header.descr = accept("[") ? skip_records() : string();
    } else if (key == "fortran_order") {
      header.fortran_order = accept("True");
      if (!header.fortran_order) expect("False");
    } else if (key == "shape") {
      header.shape = extents();
    } else {
      refuse_header(subject_, fmt::format("its header has the unknown key {}", excerpt(key)));
    }
  }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  [[noreturn]] void fail(std::string_view expected) const {
    refuse_header(subject_,
                  fmt::format("its header has {} in place of {}", excerpt(rest_), expected));
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(token);
  }

  std::string string() {
    const std::size_t end = accept("'")    ? rest_.find('\'')
                            : accept("\"") ? rest_.find('"')
                                           : std::string_view::npos;
    if (end == std::string_view::npos) fail("a string");
    std::string text(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::string skip_records() {
    for (int depth = 1; depth > 0; rest_.remove_prefix(1)) {
      if (rest_.empty()) fail("]");
      depth += rest_[0] == '[' ? 1 : rest_[0] == ']' ? -1 : 0;
    }
    return "records";
  }

  Shape extents() {
    Shape shape;
    expect("(");
    while (!accept(")")) {
      int64_t extent = -1;
      const auto parsed = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (extent < 0) fail("an extent");
      if (shape.size() == max_ndim) {
        refuse_header(subject_, fmt::format("it has more than the limit of {} axes", max_ndim));
      }
      shape.push_back(extent);
      rest_.remove_prefix(parsed.ptr - rest_.data());
      accept("L");  // Python 2 marks its long integers.
      accept(",");
    }
    return shape;
  }

  std::string_view rest_;
  const std::string& subject_;
};

}  // namespace

Shape NpyHeader::stored_shape() const { return fortran_order ? reversed(shape) : shape; }

io::Entry NpyHeader::entry(std::string name) const {
  const bool is_pickled = descr.ends_with('O');
  return {.name = std::move(name),
          .kind = encoding ? io::EntryKind::array : io::EntryKind::other,
          .shape = shape,
          .dtype = encoding     ? name_of(encoding->dtype)
                   : is_pickled ? "pickled Python objects"
                                : "of NumPy type " + excerpt(descr),
          .storage = fortran_order ? "Fortran order" : ""};
}

NpyHeader read_npy_header(const std::function<std::string(int64_t)>& next,
                          const std::string& subject) {
  const auto exactly = [&](int64_t count) {
    std::string bytes = next(count);
    if (std::ssize(bytes) < count) refuse_header(subject, "it is truncated within its header");
    return bytes;
  };
  if (next(std::ssize(magic)) != magic) {
    refuse_header(subject,
                  "it does not start with NumPy's signature; if it is compressed, unpack it");
  }
  const int version = static_cast<unsigned char>(exactly(2)[0]);
  if (version < 1 || version > 3) {
    refuse_header(subject, fmt::format("its format version is {}, and cusk knows 1 to 3", version));
  }
  const std::string size = exactly(version == 1 ? 2 : 4);
  int64_t length = 0;
  for (auto i = size.size(); i-- > 0;) length = 256 * length + static_cast<unsigned char>(size[i]);
  if (length > longest_header) {
    refuse_header(subject, fmt::format("its header claims {} bytes, and the limit is {}", length,
                                       longest_header));
  }

  NpyHeader header;
  header.length = std::ssize(magic) + 2 + std::ssize(size) + length;
  const std::string text = exactly(length);
  Dictionary(text, subject).read_into(header);
  header.encoding = encoding_of(header.descr);
  try {
    checked_size(header.shape, dtype_of<std::complex<double>>());
  } catch (const OverflowError& error) {
    refuse_header(subject, error.what());
  }
  return header;
}

std::string format_npy_header(const std::string& descr, const Shape& shape) {
  constexpr std::size_t preamble = 10;
  constexpr std::size_t alignment = 64;
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", descr,
                                 to_string(shape));
  text.append(alignment - 1 - (preamble + text.size()) % alignment, ' ').push_back('\n');
  return fmt::format("{}\x01{}{}{}{}", magic, '\0', static_cast<char>(text.size() % 256),
                     static_cast<char>(text.size() / 256), text);
}

std::string descr_of(DType dtype) {
  return fmt::format("{}{}{}", dtype.bytes == 1 ? '|' : native_order,
                     kind_letters[static_cast<std::size_t>(dtype.kind)], int{dtype.bytes});
}

}  // namespace cusk::detail
