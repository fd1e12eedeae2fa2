#include <array>

#include <fmt/core.h>

#include <cusk/internal/copy_hdf5.hpp>
#include <cusk/internal/trace.hpp>
#include <cusk/internal/turn.hpp>
#include <cusk/io/error.hpp>

#include "formats/formats.hpp"
#include "hdf5/in_turn.hpp"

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
                const io::SaveOptions& options,
                std::vector<detail::hdf5::CopiedAttribute> attributes = {}) {
  std::optional<detail::Turn> turn;
  if (!options.name.empty()) turn.emplace(path);
  std::error_code absent;
  // An empty file is what mktemp leaves.
  const bool keeps_others =
      !options.name.empty() && fs::is_regular_file(path, absent) && !fs::is_empty(path, absent);
  const bool is_scipy =
      format == Format::npz && items.size() == 1 && items[0].item.matrix() != nullptr;
  const detail::SavePlan plan{std::move(items), keeps_others, options.compressed.value_or(is_scipy),
                              options.comment, std::move(attributes)};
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

std::vector<std::string> detail::copy_hdf5(const fs::path& from, const io::LoadOptions& loading,
                                           const fs::path& to, const io::SaveOptions& saving) {
  auto source = hdf5::open_in_turn(
      from, io::Mode::read,
      {.unpack = false, .allow_outside = loading.allow_outside, .allow_huge = loading.allow_huge});
  const io::Entry top = source->find(normal_name(loading.name));
  const bool is_group = top.kind == io::EntryKind::group;
  std::vector<NamedStorable> items = source->read_all(top.name, loading.device).untyped();
  const std::string name =
      is_group || !saving.name.empty() ? normal_name(saving.name) : items.at(0).name;
  for (auto& item : items) item.name = is_group ? normal_name(joined(name, item.name)) : name;
  hdf5::AttributeCopy copy = hdf5::read_attributes(*source, top.name, name);
  // The two files may be one.
  source.reset();
  save_named(to, Format::hdf5, std::move(items), saving, std::move(copy.attributes));
  return copy.skipped;
}

}  // namespace cusk
