#include "operand.hpp"

#include <algorithm>
#include <charconv>
#include <complex>

#include <fmt/core.h>

namespace cli {
namespace {

using cusk::sparse::Csr;

constexpr std::string_view gallery_prefix = "gallery:";

}  // namespace

Operand::System Operand::system_in(std::string_view text) {
  const std::string_view rest = text.substr(gallery_prefix.size());
  const std::size_t colon = rest.find(':');
  if (colon != std::string_view::npos) {
    std::int64_t size = 0;
    const char* last = rest.data() + rest.size();
    const auto [end, error] = std::from_chars(rest.data() + colon + 1, last, size);
    if (error == std::errc() && end == last) {
      return {rest.substr(0, colon), size};
    }
  }
  throw cusk::ValueError(
      fmt::format("'{}' must have the form gallery:NAME:SIZE, as in gallery:poisson7:64", text));
}

bool Operand::names_gallery(std::string_view text) { return text.starts_with(gallery_prefix); }

std::optional<Operand> Operand::if_given(const std::optional<std::string>& text,
                                         const ReadArguments& reading) {
  if (!text) return std::nullopt;
  return Operand(*text, reading);
}

Operand::Operand(std::string text, const ReadArguments& reading) : text_(std::move(text)) {
  using cusk::io::EntryKind;
  if (names_gallery(text_)) {
    const auto [name, size] = system_in(text_);
    gallery_ = cusk::sparse::gallery::make(name, size);
    entry_ = {"", EntryKind::sparse, gallery_->shape(), "float64", gallery_->nnz(), "csr"};
    return;
  }
  location_ = Location::of_input(text_);
  options_ = reading.options_for(location_);
  entry_ = cusk::io::info(location_.file, options_);
  location_.name = options_.name = entry_.name;
  // Loading says best what it is instead.
  if (entry_.kind == EntryKind::group || entry_.kind == EntryKind::other) {
    options_.name = "/" + entry_.name;
    cusk::io::load(location_.file, options_);
  }
}

bool Operand::needs_wide_indices() const {
  if (shape().size() != 2) return false;
  const bool is_dense = entry_.kind == cusk::io::EntryKind::array;
  // A symmetric file's entries count twice.
  const double entries = is_dense
                             ? static_cast<double>(shape()[0]) * static_cast<double>(shape()[1])
                             : static_cast<double>(entry_.nnz) * (gallery_ ? 1 : 2);
  return std::ranges::max(shape()) > INT32_MAX || entries > INT32_MAX;
}

bool Operand::has_room_for(std::size_t bytes_per_line) const {
  const std::size_t memory = cusk::devices().at(cusk::Device::current().index() + 1).memory_bytes;
  return static_cast<std::size_t>(std::ranges::max(shape())) <= memory / bytes_per_line;
}

bool Operand::is_hollow() const {
  constexpr std::int64_t free_lines = 1 << 20;
  constexpr std::int64_t lines_for_an_entry = 16;
  if (options_.allow_huge || location_.file.empty() || shape().size() != 2) return false;
  // A dense file has its elements, or is held to the library's limit.
  const std::int64_t entries = entry_.kind == cusk::io::EntryKind::sparse ? entry_.nnz
                               : std::ranges::min(shape()) == 0           ? 0
                                                                          : INT64_MAX;
  return (std::ranges::max(shape()) - free_lines) / lines_for_an_entry > entries;
}

template <class T, class Index>
Csr<T, Index> Operand::matrix() const {
  if (!gallery_) return cusk::io::load_csr<T, Index>(location_.file, options_);
  if constexpr (std::is_same_v<Csr<T, Index>, Csr<double>>) {
    return *gallery_;
  } else {
    return gallery_->astype<T, Index>();
  }
}

template Csr<double, std::int32_t> Operand::matrix() const;
template Csr<double, std::int64_t> Operand::matrix() const;
template Csr<std::complex<double>, std::int32_t> Operand::matrix() const;
template Csr<std::complex<double>, std::int64_t> Operand::matrix() const;

void Operand::require_room_for(std::size_t vectors, std::size_t scalar_bytes) const {
  if (!has_room_for(vectors * scalar_bytes)) {
    throw cusk::OutOfMemoryError(
        fmt::format("{} has shape {}, and {} has too little memory for {} vectors of that length",
                    text_, to_string(shape()), to_string(cusk::Device::current()), vectors));
  }
  require_not_hollow();
}

void Operand::require_not_hollow() const {
  if (!is_hollow()) return;
  throw cusk::io::FormatError(fmt::format(
      "{} has shape {}, but only {} entries. The limit is 2^20 rows or columns, and 16 more for "
      "each entry; if that is meant, give --allow-huge",
      text_, to_string(shape()), entry_.nnz));
}

void Operand::require_vectors(std::string_view name, std::int64_t length) const {
  if (names_gallery(text_)) {
    throw cusk::ValueError(fmt::format("{} must be a file, and {} is a matrix", name, text_));
  }
  const bool is_one = shape() == cusk::Shape(length) || shape() == cusk::Shape(1, length) ||
                      (shape().empty() && length == 1);
  const bool are_columns =
      shape().size() == 2 && shape()[0] == length && (shape()[1] > 0 || length == 0);
  if (!is_one && !are_columns) {
    const bool has_spare_line = !shape().empty() && shape()[0] == length + 1 &&
                                cusk::io::format_of(location_.file) == cusk::io::Format::text;
    throw cusk::ShapeError(fmt::format(
        "{} has shape {}, but {} must be vectors of length {}{}", text_, to_string(shape()), name,
        length,
        has_spare_line ? "; if its first line is a header, give --header=" + location_.file.string()
                       : ""));
  }
}

}  // namespace cli
