#include "formats/size_limit.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <cusk/io/error.hpp>

namespace cusk::detail {
namespace {

constexpr std::int64_t free_mebibytes = 256;
constexpr std::int64_t free_text_mebibytes = 64;

std::string rule(std::int64_t mebibytes) {
  return fmt::format(
      "{} MiB plus {} times the file's size; if that is meant, set allow_huge (--allow-huge)",
      mebibytes, greatest_ratio);
}

}  // namespace

SizeLimit::SizeLimit(const std::filesystem::path& path, bool allow_huge) : is_lifted_(allow_huge) {
  std::error_code missing;
  const std::uintmax_t bytes = std::filesystem::file_size(path, missing);
  file_bytes_ = missing ? 0 : static_cast<std::int64_t>(std::min<std::uintmax_t>(bytes, 1LL << 50));
}

bool SizeLimit::allows(double bytes, double widening) const {
  return is_lifted_ ||
         (bytes - static_cast<double>(greatest_ratio * file_bytes_)) * std::max(widening, 1.0) <=
             free_mebibytes << 20;
}

void SizeLimit::require(double bytes, std::string_view subject, double widening) const {
  if (allows(bytes, widening)) return;
  throw io::FormatError(fmt::format(
      "{} counts as {:.0f} MiB, but the file has only {} bytes. The limit is {}", subject,
      bytes * std::max(widening, 1.0) / (1 << 20), file_bytes_, rule(free_mebibytes)));
}

void SizeLimit::require_dense(const Shape& shape, std::int64_t entries, int element_bytes,
                              std::string_view subject) const {
  if (entries >= std::ranges::max(shape)) return;
  require(elements_of(shape) * element_bytes,
          fmt::format("{}, as a dense array of shape {},", subject, to_string(shape)));
}

std::int64_t SizeLimit::text_bytes() const {
  return is_lifted_ ? INT64_MAX : (free_text_mebibytes << 20) + greatest_ratio * file_bytes_;
}

std::string SizeLimit::text_rule() { return rule(free_text_mebibytes); }

double elements_of(const Shape& shape) {
  double elements = 1;
  for (const std::int64_t extent : shape) elements *= static_cast<double>(extent);
  return elements;
}

}  // namespace cusk::detail
