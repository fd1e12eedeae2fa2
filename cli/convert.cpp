#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cusk/internal/copy_hdf5.hpp>

#include "commands.hpp"
#include "operand.hpp"
#include "output.hpp"

namespace cli {
namespace {

using namespace cusk;

struct Converted {
  std::size_t count = 1;
  std::vector<io::Entry> skipped{};
  std::vector<std::string> skipped_attributes{};
};

// Under its own name where it has one, but a lone sparse matrix in .npz takes SciPy's layout.
void save_one(const Location& out, const detail::NamedStorable& named, bool keeps_name,
              const io::SaveOptions& options) {
  const io::Format format = io::format_for(out.file);
  const bool is_scipy = format == io::Format::npz && named.item.matrix() != nullptr;
  if (keeps_name && out.name.empty() && has_names(format) && !is_scipy) {
    io::save_all(out.file, {named}, options);
  } else {
    io::save(out.file, named.item, options);
  }
}

Converted convert_file(const Location& in, const Location& out, const io::SaveOptions& options,
                       const ReadArguments& reading, ProgressLine& progress) {
  const std::vector<io::Entry> entries = io::list(in.file, reading.options_for(in));
  Converted converted{
      static_cast<std::size_t>(std::ranges::count_if(entries, &io::Entry::holds_numbers))};
  const bool is_set = converted.count > 1 && has_names(io::format_for(out.file));
  // Where one is needed and there is not just one, the operand says what there is.
  const Location source =
      is_set ? in
      : converted.count == 1
          ? Location{in.file, std::ranges::find_if(entries, &io::Entry::holds_numbers)->name}
          : Operand(in.file.string() + (in.name.empty() ? "" : ":" + in.name), reading).location();
  require_savable(out, {source}, is_set);
  std::ranges::copy_if(entries, std::back_inserter(converted.skipped),
                       [](const io::Entry& entry) { return entry.kind == io::EntryKind::other; });

  if (io::format_of(in.file) == io::Format::hdf5 && io::format_for(out.file) == io::Format::hdf5) {
    const bool is_whole_file = in.name.empty() && out.name.empty();
    progress.show("copying");
    const CleanInterrupts interrupts;
    converted.skipped_attributes = detail::copy_hdf5(
        in.file, reading.options_for(is_whole_file ? in : source), out.file, options);
    return converted;
  }
  progress.show("reading");
  const io::Bundle bundle = io::load_all(source.file, reading.options_for(source));
  progress.show("writing");
  const CleanInterrupts interrupts;
  if (is_set) {
    io::save_all(out.file, bundle, options);
  } else {
    detail::NamedStorable only = bundle.untyped().at(0);
    if (in.name.empty()) only.name = source.name;
    // Loading holds a nearly empty matrix to the size limit as it makes it dense, and saving not.
    const io::Format format = io::format_for(out.file);
    if (const auto* matrix = only.item.matrix();
        matrix != nullptr && (format == io::Format::npy || format == io::Format::text)) {
      only.item = detail::Storable(
          detail::load_array(source.file, matrix->data.dtype, reading.options_for(source)));
    }
    save_one(out, only, !source.name.empty(), options);
  }
  return converted;
}

Converted run(const ConvertArguments& arguments) {
  ProgressLine progress;
  const Location out = Location::of_output(arguments.out);
  io::SaveOptions options{.name = out.name};
  const io::Format format = io::format_for(out.file);
  if (arguments.compresses && !has_names(format)) {
    throw ValueError("--compress is for .h5 and .npz; for text, end the name in .gz or .bz2");
  }
  if (arguments.compresses) options.compressed = true;
  if (!Operand::names_gallery(arguments.in)) {
    return convert_file(Location::of_input(arguments.in), out, options, arguments.reading,
                        progress);
  }
  require_savable(out, {});
  const auto matrix = Operand(arguments.in, arguments.reading).matrix<double, std::int32_t>();
  progress.show("writing");
  const CleanInterrupts interrupts;
  io::save(out.file, matrix, options);
  return {};
}

}  // namespace

ExitStatus convert(const ConvertArguments& arguments, bool json) {
  const auto [count, skipped, skipped_attributes] = run(arguments);
  auto names = nlohmann::ordered_json::array();
  for (const io::Entry& entry : skipped) {
    names.push_back(entry.name);
    if (!json) fmt::print("skipped {}: it is {}\n", printable(entry.name), entry.dtype);
  }
  if (json) {
    print_json({{"status", "done"},
                {"written", count},
                {"skipped", names},
                {"skipped_attributes", skipped_attributes}});
    return done;
  }
  for (const std::string& name : skipped_attributes) {
    fmt::print("skipped the attribute {}: it is neither numbers nor text\n", printable(name));
  }
  return done;
}

}  // namespace cli
