#include "operand.hpp"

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

// The gallery is real, with 32-bit indices, and a complex b needs it complex.
template <class T, class Index>
Csr<T, Index> converted(const Csr<double>& a) {
  if constexpr (std::is_same_v<Csr<T, Index>, Csr<double>>) {
    return a;
  } else {
    const auto as = []<class To>(const auto& array, To /*type*/) {
      const auto host = array.to_vector();
      return cusk::asarray(std::vector<To>(host.begin(), host.end()));
    };
    return Csr<T, Index>::borrow(a.shape(), as(a.indptr(), Index{}), as(a.indices(), Index{}),
                                 as(a.data(), T{}));
  }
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
  return info_.shape[0] > INT32_MAX || info_.entries > INT32_MAX / copies;
}

template <class T, class Index>
Csr<T, Index> Operand::matrix() const {
  return gallery_ ? converted<T, Index>(*gallery_) : cusk::io::mmread<T, Index>(text_).to_csr();
}

template Csr<double, std::int32_t> Operand::matrix() const;
template Csr<double, std::int64_t> Operand::matrix() const;
template Csr<std::complex<double>, std::int32_t> Operand::matrix() const;
template Csr<std::complex<double>, std::int64_t> Operand::matrix() const;

void Operand::require_vector(std::int64_t length) const {
  using cusk::Shape;
  if (gallery_) throw cusk::ValueError(fmt::format("b must be a file, and {} is a matrix", text_));
  if (shape() != Shape(length) && shape() != Shape(length, 1) && shape() != Shape(1, length)) {
    throw cusk::ShapeError(fmt::format("{} has shape {}, but b must be one vector of length {}",
                                       text_, to_string(shape()), length));
  }
}

}  // namespace cli
