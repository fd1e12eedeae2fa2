#include "operand.hpp"

#include <algorithm>
#include <charconv>
#include <complex>

#include <fmt/core.h>

namespace cli {
namespace {

using cusk::sparse::Csr;

constexpr std::string_view gallery_prefix = "gallery:";

Csr<double> build_gallery(std::string_view text) {
  const std::string_view rest = text.substr(gallery_prefix.size());
  const std::size_t colon = rest.find(':');
  if (colon != std::string_view::npos) {
    std::int64_t size = 0;
    const char* last = rest.data() + rest.size();
    const auto [end, error] = std::from_chars(rest.data() + colon + 1, last, size);
    if (error == std::errc() && end == last) {
      return cusk::sparse::gallery::make(rest.substr(0, colon), size);
    }
  }
  throw cusk::ValueError(
      fmt::format("'{}' must have the form gallery:NAME:SIZE, as in gallery:poisson7:64", text));
}

}  // namespace

Operand::Operand(std::string text) : text_(std::move(text)) {
  if (text_.starts_with(gallery_prefix)) {
    gallery_ = build_gallery(text_);
    info_.shape = gallery_->shape();
  } else {
    info_ = cusk::io::mminfo(text_);
  }
}

bool Operand::needs_wide_indices() const {
  const std::int64_t copies = info_.symmetry == cusk::io::MmSymmetry::general ? 1 : 2;
  return std::ranges::max(info_.shape) > INT32_MAX || info_.entries > INT32_MAX / copies;
}

template <class T, class Index>
Csr<T, Index> Operand::matrix() const {
  if (!gallery_) return cusk::io::mmread<T, Index>(text_).to_csr();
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

void Operand::require_vectors(std::string_view name, std::int64_t length) const {
  if (gallery_) {
    throw cusk::ValueError(fmt::format("{} must be a file, and {} is a matrix", name, text_));
  }
  if ((shape()[0] != length && shape() != cusk::Shape(1, length)) ||
      (length > 0 && shape().size() == 2 && shape()[1] == 0)) {
    throw cusk::ShapeError(fmt::format("{} has shape {}, but {} must be vectors of length {}",
                                       text_, to_string(shape()), name, length));
  }
}

}  // namespace cli
