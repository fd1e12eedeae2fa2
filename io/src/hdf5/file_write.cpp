// All that changes an io::File.

#include <chrono>

#include <cusk/io/file.hpp>

#include "hdf5/attributes.hpp"
#include "hdf5/open_file.hpp"

namespace cusk::io {

using detail::normal_name;
using detail::OpenFile;
using detail::Storable;
using detail::hdf5::WriteJob;
namespace hdf5 = detail::hdf5;

namespace {

OpenFile& changeable(OpenFile& file) {
  file.prepare_to_change();
  return file;
}

OpenFile& changeable_at_rest(OpenFile& file) {
  file.settle();
  return changeable(file);
}

using Plan = WriteJob (*)(hdf5::Hdf5Source&, const std::string&, const Storable&,
                          const WriteOptions&);

void write_now(OpenFile& file, Plan plan, std::string_view name, const Storable& item,
               const WriteOptions& options) {
  const std::string path = normal_name(name);
  if (file.queue.has_pending(path)) file.settle();
  file.prepare_to_change();
  file.store(file.guarding([&] { return plan(file.source, path, item, options); }));
}

std::shared_ptr<detail::WriteOutcome> write_later(OpenFile& file, Plan plan, std::string_view name,
                                                  const Storable& item,
                                                  const WriteOptions& options) {
  const std::string path = normal_name(name);
  hdf5::Snapshot snapshot = changeable(file).queue.snapshot(item);
  WriteJob job = file.guarding([&] { return plan(file.source, path, snapshot.item, options); });
  return file.queue.push(std::move(job), std::move(snapshot));
}

template <class... Values>
void set_on(OpenFile& file, std::string_view object, std::string_view name, std::size_t bytes,
            const Values&... values) {
  const std::string path = normal_name(object);
  hdf5::Container& container = changeable(file).container();
  const hdf5::Id id = container.open(path);
  container.require_own(id, path);
  const hdf5::Attributes attributes(id, file.source.subject(path));
  file.guarding([&] {
    const hdf5::Lock lock;
    container.reserve(static_cast<std::int64_t>(2 * bytes));
    attributes.set(std::string(name), values...);
  });
}

}  // namespace

bool PendingWrite::done() const {
  return !outcome_ ||
         outcome_->result.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

void PendingWrite::wait() const {
  if (!outcome_) return;
  outcome_->result.wait();
  outcome_->was_reported = true;
  outcome_->result.get();
}

void File::flush() {
  if (opened().container().mode() == Mode::read) return;
  changeable_at_rest(opened()).flush();
}

void File::write(std::string_view name, const Storable& item, const WriteOptions& options) {
  write_now(opened(), WriteJob::create, name, item, options);
}

void File::write_all(const Bundle& bundle, const WriteOptions& options) {
  const hdf5::Container& container = changeable(opened()).container();
  for (const auto& named : bundle.untyped()) container.require_room_for(named.name);
  for (const auto& named : bundle.untyped()) write(named.name, named.item, options);
}

void File::append(std::string_view name, const Storable& step, const WriteOptions& options) {
  write_now(opened(), WriteJob::append, name, step, options);
}

PendingWrite File::write_async(std::string_view name, const Storable& item,
                               const WriteOptions& options) {
  return PendingWrite(write_later(opened(), WriteJob::create, name, item, options));
}

PendingWrite File::append_async(std::string_view name, const Storable& step,
                                const WriteOptions& options) {
  return PendingWrite(write_later(opened(), WriteJob::append, name, step, options));
}

void File::write_part(std::string_view name, const Selection& part, const Storable& values) {
  OpenFile& file = changeable_at_rest(opened());
  file.overwrite(WriteJob::overwrite(file.source, normal_name(name), part, values));
}

void File::start_replacing(std::string_view name) {
  changeable_at_rest(opened()).start_replacing(normal_name(name));
}

void File::create_zeros(std::string_view name, detail::DType dtype, const Shape& shape,
                        const WriteOptions& options) {
  OpenFile& file = changeable(opened());
  file.guarding(
      [&] { create_dataset(file.container(), normal_name(name), dtype, shape, options, true); });
}

void File::create_group(std::string_view name) {
  OpenFile& file = changeable(opened());
  if (contains(name) && info(name).kind == EntryKind::group) return;
  file.guarding([&] { file.container().create_group(normal_name(name)); });
}

// resize() and remove() flush, so that new data can go straight to the space that they free.

void File::resize(std::string_view name, std::int64_t length) {
  OpenFile& file = changeable_at_rest(opened());
  hdf5::Dataset dataset = file.source.dataset(normal_name(name));
  file.guarding([&] {
    // A killed writer may have left steps in the last chunk, and shrinking clears them.
    if (const Shape shape = dataset.stored_shape(); dataset.chunks() && length > shape[0]) {
      dataset.set_length(shape[0] + 1);
      dataset.set_length(shape[0]);
    }
    dataset.set_length(length);
  });
  file.flush();
}

void File::remove(std::string_view name) {
  OpenFile& file = changeable_at_rest(opened());
  const std::string path = normal_name(name);
  if (path.empty()) throw ValueError("the root group cannot be removed");
  hdf5::Container& container = file.container();
  if (!container.contains(path)) container.open(path);
  container.require_own(container.open(detail::parent_of(path)), path);
  file.guarding([&] { container.unlink(path); });
  file.flush();
}

void File::set_attribute(std::string_view object, std::string_view name, std::string_view text) {
  const std::vector<std::string> texts{std::string(text)};
  set_on(opened(), object, name, hdf5::bytes_for(texts), texts, true);
}

void File::set_attribute(std::string_view object, std::string_view name,
                         const std::vector<std::string>& texts) {
  set_on(opened(), object, name, hdf5::bytes_for(texts), texts, false);
}

void File::set_numbers(std::string_view object, std::string_view name, const Untyped& numbers) {
  set_on(opened(), object, name, numbers.size() * numbers.dtype.bytes, numbers);
}

}  // namespace cusk::io
