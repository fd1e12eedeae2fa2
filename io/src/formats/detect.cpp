#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "files/messages.hpp"
#include "formats/formats.hpp"
#include "text/scanner.hpp"

namespace cusk {
namespace {

using io::Format;

struct Extension {
  std::string_view text;
  Format format;
  bool is_written;
};

constexpr std::array<Extension, 13> extensions{{{".h5", Format::hdf5, true},
                                                {".hdf5", Format::hdf5, true},
                                                {".h5ad", Format::hdf5, false},
                                                {".mat", Format::hdf5, false},
                                                {".nc", Format::hdf5, false},
                                                {".nc4", Format::hdf5, false},
                                                {".npy", Format::npy, true},
                                                {".npz", Format::npz, true},
                                                {".mtx", Format::matrix_market, true},
                                                {".mm", Format::matrix_market, false},
                                                {".txt", Format::text, true},
                                                {".csv", Format::text, true},
                                                {".tsv", Format::text, true}}};

const Extension* extension_of(const std::filesystem::path& path) {
  const auto* found =
      std::ranges::find(extensions, detail::inner_extension(path), &Extension::text);
  return found == extensions.end() ? nullptr : found;
}

// The signature follows a user block of 512 bytes times a power of two, if there is one.
bool is_hdf5(const detail::InputFile& file) {
  for (std::int64_t at = 0; at < file.size(); at = std::max<std::int64_t>(512, 2 * at)) {
    if (file.peek(at, 8) == "\x89HDF\r\n\x1a\n") return true;
  }
  return false;
}

bool has_banner(const std::filesystem::path& path) {
  detail::TextFile file(path, false);
  detail::Scanner scanner(file);
  if (!scanner.next_line()) return false;
  const std::string start = detail::lower_case(scanner.rest_of_line().substr(0, 14));
  return start.starts_with("%%matrixmarket") || start.starts_with("%matrixmarket");
}

}  // namespace

std::string detail::inner_extension(const std::filesystem::path& path) {
  std::string extension = lower_case(path.extension().string());
  if (extension != ".gz" && extension != ".bz2") return extension;
  return lower_case(path.stem().extension().string());
}

std::string io::to_string(Format format) {
  constexpr std::array names{"hdf5", "npy", "npz", "matrix_market", "text"};
  return names.at(static_cast<std::size_t>(format));
}

Format io::format_of(const std::filesystem::path& path) {
  const detail::InputFile file(path);
  const std::string start = file.peek(0, 6);
  if (start == "\x93NUMPY") return Format::npy;
  if (start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06")) return Format::npz;
  if (is_hdf5(file)) return Format::hdf5;
  if (has_banner(path)) return Format::matrix_market;
  // The reader that the name promises can say best what is wrong.
  const Extension* extension = extension_of(path);
  return extension != nullptr ? extension->format : Format::text;
}

Format io::format_for(const std::filesystem::path& path) {
  const Extension* extension = extension_of(path);
  if (extension != nullptr && extension->is_written) {
    const bool is_text =
        extension->format == Format::text || extension->format == Format::matrix_market;
    if (is_text || detail::lower_case(path.extension().string()) == extension->text) {
      return extension->format;
    }
  }
  throw ValueError(fmt::format(
      "cannot write {}: the name must end in .h5, .hdf5, .npy or .npz, or in .mtx, .txt, .csv or "
      ".tsv, which .gz or .bz2 may follow",
      path.string()));
}

}  // namespace cusk
