#include <random>

#include <fmt/core.h>

#include "formats/formats.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/open_file.hpp"

namespace cusk::detail {
namespace {

using hdf5::Container;

void write_items(OpenFile& file, const SavePlan& plan, const std::string& group) {
  constexpr int h5py_level = 4;
  const io::WriteOptions options{.gzip = plan.compressed ? h5py_level : 0,
                                 .shuffle = plan.compressed};
  for (const auto& [name, item] : plan.items) {
    const std::string path = joined(group, name);
    file.store(hdf5::WriteJob::create(file.source, path, item, options));
    if (plan.comment.empty()) continue;
    file.container().reserve(std::ssize(plan.comment));
    hdf5::Attributes(file.container().open(path), file.source.subject(name))
        .set("comment", {plan.comment}, true);
  }
}

// The old items go only when all the new ones are in the file.
void replace_items(OpenFile& file, const SavePlan& plan) {
  Container& container = file.container();
  for (const NamedStorable& named : plan.items) {
    container.require_room_for(named.name, false);
    if (!container.contains(named.name)) continue;
    container.require_own(container.open(parent_of(named.name)), named.name);
    if (file.source.find(named.name).kind == io::EntryKind::group) {
      throw ValueError(
          fmt::format("cannot write {}: it is a group", file.source.subject(named.name)));
    }
  }
  const std::string staging = fmt::format("cusk-{:08x}", std::random_device()());
  container.create_group(staging);
  try {
    write_items(file, plan, staging);
    const hdf5::Lock lock;
    container.reserve(std::ssize(plan.items) * 1024);
    for (const NamedStorable& named : plan.items) {
      if (container.contains(named.name)) container.unlink(named.name);
      container.writing(named.name)(
          H5Lcreate_hard(container.id(), joined(staging, named.name).c_str(), container.id(),
                         named.name.c_str(), hdf5::link_properties(), H5P_DEFAULT));
    }
  } catch (...) {
    container.unlink(staging);
    throw;
  }
  container.unlink(staging);
}

}  // namespace

void save_hdf5(const std::filesystem::path& path, const SavePlan& plan) {
  OpenFile file(path, plan.keeps_others ? io::Mode::append : io::Mode::write);
  file.prepare_to_change();
  if (plan.keeps_others) {
    replace_items(file, plan);
  } else {
    write_items(file, plan, "");
  }
  file.close();
}

}  // namespace cusk::detail
