#include <array>

#include <fmt/core.h>

#include <cusk/internal/trace.hpp>
#include <cusk/internal/turn.hpp>
#include <cusk/io/error.hpp>

#include "formats/formats.hpp"

namespace cusk {
namespace {

namespace fs = std::filesystem;
using io::Format;

std::unique_ptr<detail::Source> open(const fs::path& path, const io::LoadOptions& options) {
  constexpr std::array by_format{detail::open_hdf5, detail::open_npy, detail::open_npz,
                                 detail::open_matrix_market, detail::open_table};
  return by_format.at(static_cast<std::size_t>(io::format_of(path)))(path, options);
}

void save_named(const fs::path& path, Format format, std::vector<detail::NamedStorable> items,
                const io::SaveOptions& options) {
  std::optional<detail::Turn> turn;
  if (!options.name.empty()) turn.emplace(path);
  std::error_code absent;
  // An empty file is what mktemp leaves.
  const bool keeps_others =
      !options.name.empty() && fs::is_regular_file(path, absent) && !fs::is_empty(path, absent);
  const bool is_scipy =
      format == Format::npz && items.size() == 1 && items[0].item.matrix() != nullptr;
  const detail::SavePlan plan{std::move(items), keeps_others, options.compressed.value_or(is_scipy),
                              options.comment};
  (format == Format::hdf5 ? detail::save_hdf5 : detail::save_npz)(path, plan);
}

}  // namespace

detail::UntypedArray detail::load_array(const fs::path& path, DType dtype,
                                        const io::LoadOptions& options) {
  const detail::Phase phase("load");
  const auto source = open(path, options);
  return source->array(source->choose(options.name), dtype, options.device);
}

detail::csr::Matrix detail::load_matrix(const fs::path& path, DType dtype, DType index_type,
                                        const io::LoadOptions& options) {
  const detail::Phase phase("load");
  const auto source = open(path, options);
  return source->matrix(source->choose(options.name), dtype, index_type, options.device);
}

std::vector<io::Entry> io::list(const fs::path& path, std::string_view group) {
  return list(path, LoadOptions{.name = std::string(group), .device = Device::cpu()});
}

std::vector<io::Entry> io::list(const fs::path& path, const LoadOptions& options) {
  const auto source = open(path, options);
  if (options.name.empty()) return source->list("");
  const Entry top = source->choose(options.name);
  return top.kind == EntryKind::group ? source->list(top.name) : std::vector{top};
}

io::Entry io::info(const fs::path& path, std::string_view name) {
  return info(path, LoadOptions{.name = std::string(name), .device = Device::cpu()});
}

io::Entry io::info(const fs::path& path, const LoadOptions& options) {
  return open(path, options)->choose(options.name);
}

io::Bundle io::load_all(const fs::path& path, const LoadOptions& options) {
  const detail::Phase phase("load");
  return open(path, options)->read_all(options.name, options.device);
}

void io::save(const fs::path& path, const detail::Storable& item, const SaveOptions& options) {
  const detail::Phase phase("save");
  const Format format = options.format ? *options.format : format_for(path);
  const auto* matrix = item.matrix();
  if (has_names(format)) {
    // SciPy's layout has the whole archive to itself.
    const char* unnamed = format == Format::hdf5 ? "data" : matrix != nullptr ? "" : "arr_0";
    const std::string name = options.name.empty() ? unnamed : detail::normal_name(options.name);
    return save_named(path, format, {{name, item}}, options);
  }
  if (!options.name.empty()) {
    throw ValueError(fmt::format("cannot write {}: only HDF5 and .npz files have names inside",
                                 detail::subject_of(path.string(), options.name)));
  }
  if (format == Format::matrix_market) {
    return detail::save_matrix_market(path, item, options.comment);
  }
  const detail::UntypedArray dense =
      matrix != nullptr ? detail::csr::to_dense(*matrix) : *item.array();
  (format == Format::npy ? detail::save_npy : detail::save_table)(path, dense);
}

void io::save_all(const fs::path& path, const Bundle& bundle, const SaveOptions& options) {
  const detail::Phase phase("save");
  const Format format = options.format ? *options.format : format_for(path);
  if (!has_names(format)) {
    throw ValueError(fmt::format("cannot write {}: only HDF5 and .npz files hold several arrays",
                                 path.string()));
  }
  std::vector<detail::NamedStorable> items = bundle.untyped();
  for (auto& item : items) item.name = detail::normal_name(detail::joined(options.name, item.name));
  save_named(path, format, std::move(items), options);
}

}  // namespace cusk
