#include "formats/formats.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/open_file.hpp"
#include "hdf5/repack.hpp"

namespace cusk::detail {
namespace {

void write_items(OpenFile& file, const SavePlan& plan) {
  constexpr int h5py_level = 4;
  const io::WriteOptions options{.gzip = plan.compressed ? h5py_level : 0,
                                 .shuffle = plan.compressed};
  for (const auto& [name, item] : plan.items) {
    file.store(hdf5::WriteJob::create(file.source, name, item, options));
    if (plan.comment.empty()) continue;
    file.container().reserve(std::ssize(plan.comment));
    hdf5::Attributes(file.container().open(name), file.source.subject(name))
        .set("comment", {plan.comment}, true);
  }
}

// The library never frees a deleted text, and puts a new one into a new heap of 4 KiB unless it has
// read from one that has room.
void read_old_comment(OpenFile& file, const std::string& name) {
  if (!file.container().contains(name)) return;
  try {
    hdf5::Attributes(file.container().open(name), name).word("comment");
  } catch (const Error&) {
    // It is about to be removed anyway.
  }
}

}  // namespace

void save_hdf5(const std::filesystem::path& path, const SavePlan& plan) {
  OpenFile file(path, plan.keeps_others ? io::Mode::append : io::Mode::write);
  file.prepare_to_change();
  const std::int64_t size_before = file.container().descriptor().size();
  if (plan.keeps_others) {
    // The old items go first, because a file forgets its free space when it is closed.
    for (const NamedStorable& named : plan.items) {
      read_old_comment(file, named.name);
      file.start_replacing(named.name);
    }
  }
  write_items(file, plan);
  hdf5::write_attributes(file.container(), plan.attributes);
  file.close();
  if (plan.keeps_others) hdf5::repack_if_wasteful(path, size_before);
}

}  // namespace cusk::detail
