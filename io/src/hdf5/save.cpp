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
  hdf5::write_attributes(file.container(), plan.attributes);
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

// Where items go that replace others.
enum class Place {
  old_space,  // This leaves no gap, but they go through the journal.
  end,        // They are written once, and the old ones leave a gap.
  new_file    // They are written once, after a copy of all that the file keeps.
};

Place place_for(const hdf5::Container& file, const SavePlan& plan) {
  // For less, the journal costs about as much as the syncs that any save needs.
  constexpr std::int64_t least_bytes = 4 << 20;
  // Surveying an object takes about as long as journaling this much.
  constexpr std::int64_t bytes_per_name = 128 << 10;
  std::vector<std::string> replaced;
  std::int64_t bytes = 0;
  for (const auto& [name, item] : plan.items) {
    if (file.contains(name)) replaced.push_back(name);
    bytes += hdf5::bytes_of(item);
  }
  if (replaced.empty() || bytes < least_bytes) return Place::old_space;
  const std::int64_t size = file.descriptor().size();
  if (!hdf5::is_due_for_survey(size, size + bytes)) return Place::end;
  const auto kept = hdf5::size_of_copy(file, replaced, bytes / bytes_per_name);
  // A file whose gaps cannot be closed later must grow no further.
  if (!kept) return Place::old_space;
  return hdf5::is_wasteful(size, *kept) ? Place::new_file : Place::end;
}

// Returns false if that fails, as for lack of room, and then leaves the old file in place.
bool save_with_copy_of(const hdf5::Container& old, const std::filesystem::path& path,
                       const SavePlan& plan) try {
  OpenFile file(path, io::Mode::write);
  if (!hdf5::copy_contents(old, file.container())) return false;
  write_items(file, plan);
  if (!old.is_at_its_path()) return false;
  file.close();
  return true;
} catch (const io::FileError&) {
  return false;
} catch (const io::FormatError&) {
  return false;
}

void replace_items(OpenFile& file, const std::filesystem::path& path, const SavePlan& plan) {
  const std::int64_t size_before = file.container().descriptor().size();
  const Place place = place_for(file.container(), plan);
  for (const NamedStorable& named : plan.items) {
    read_old_comment(file, named.name);
    file.start_replacing(named.name, place != Place::end);
  }
  // The copy lacks the items that have just been removed. The old file never commits their removal.
  if (place == Place::new_file && save_with_copy_of(file.container(), path, plan)) return;
  write_items(file, plan);
  file.close();
  // Items that have outgrown their old space leave a gap too.
  if (place == Place::old_space) hdf5::repack_if_wasteful(path, size_before);
}

}  // namespace

void save_hdf5(const std::filesystem::path& path, const SavePlan& plan) {
  OpenFile file(path, plan.keeps_others ? io::Mode::append : io::Mode::write);
  file.prepare_to_change();
  if (plan.keeps_others) return replace_items(file, path, plan);
  write_items(file, plan);
  file.close();
}

}  // namespace cusk::detail
