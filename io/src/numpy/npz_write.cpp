#include <algorithm>
#include <array>
#include <deque>
#include <exception>
#include <tuple>

#include <fmt/core.h>

#include <cusk/internal/csr_indices.hpp>
#include <cusk/io/error.hpp>

#include "files/messages.hpp"
#include "files/output_file.hpp"
#include "files/progress.hpp"
#include "formats/formats.hpp"
#include "numpy/archive.hpp"

namespace cusk::detail {
namespace {

class NpzWriter {
 public:
  NpzWriter(const std::filesystem::path& path, const SavePlan& plan)
      : file_(path), compressed_(plan.compressed), zip_(nullptr, zip_discard) {
    if (plan.keeps_others) file_.copy_existing();
    zip_ =
        open_zip(file_.temporary(), plan.keeps_others ? 0 : ZIP_CREATE | ZIP_TRUNCATE, file_.name);
  }

  void remove(const std::string& name) {
    for (zip_int64_t index = zip_get_num_entries(zip_.get(), 0) - 1; index >= 0; --index) {
      const char* found = zip_get_name(zip_.get(), index, 0);
      const std::string_view member = found != nullptr ? found : "";
      if (member == name + ".npy" || member.starts_with(name + "/")) {
        check(zip_delete(zip_.get(), index) == 0);
      }
    }
  }

  void add(const std::string& name, const UntypedArray& array) {
    const bool on_host = array.buffer.device().is_cpu();
    add(name, format_npy_header(descr_of(array.dtype), array.shape),
        on_host ? contiguous(array) : copy(array, Device::cpu()));
  }

  void add(const std::string& name, const csr::Matrix& a) {
    add(joined(name, "indices"), a.indices);
    add(joined(name, "indptr"), a.indptr);
    add(joined(name, "format"), format_npy_header("|S3", {}),
        from_host("csr", dtype_of<char>(), 3, Device::cpu()));
    add(joined(name, "shape"), from_host(a.shape.begin(), csr::int64, 2, Device::cpu()));
    add(joined(name, "data"), a.data);
  }

  // libzip reads the members and writes the archive only now.
  void commit() {
    zip_register_progress_callback_with_state(zip_.get(), 0.01, on_progress, nullptr, this);
    const auto cancels = [](zip_t* /*zip*/, void* writer) {
      return static_cast<NpzWriter*>(writer)->interruption_ ? 1 : 0;
    };
    zip_register_cancel_callback_with_state(zip_.get(), cancels, nullptr, this);
    const bool closed = zip_close(zip_.get()) == 0;
    if (closed) std::ignore = zip_.release();
    if (interruption_) std::rethrow_exception(interruption_);
    check(closed);
    file_.commit();
  }

 private:
  void add(const std::string& name, std::string header, const UntypedArray& host) {
    std::string& kept_header = headers_.emplace_back(std::move(header));
    arrays_.push_back(host);
    const std::array<zip_buffer_fragment_t, 2> fragments{
        {{reinterpret_cast<zip_uint8_t*>(kept_header.data()), kept_header.size()},
         {reinterpret_cast<zip_uint8_t*>(const_cast<std::byte*>(host.data_to_read())),
          static_cast<zip_uint64_t>(host.size()) * host.dtype.bytes}}};
    zip_source_t* source =
        zip_source_buffer_fragment(zip_.get(), fragments.data(), host.size() > 0 ? 2 : 1, 0);
    check(source != nullptr);
    const zip_int64_t index = zip_file_add(zip_.get(), (name + ".npy").c_str(), source, 0);
    if (index < 0) zip_source_free(source);
    // NumPy's level. libzip's own, 9, takes several times as long.
    check(index >= 0 &&
          zip_set_file_compression(zip_.get(), index, compressed_ ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                   compressed_ ? 6 : 0) == 0);
  }

  // An exception must not pass through libzip.
  static void on_progress(zip_t* /*zip*/, double fraction, void* writer) {
    try {
      report_progress(static_cast<std::int64_t>(100 * fraction), 100);
    } catch (...) {
      static_cast<NpzWriter*>(writer)->interruption_ = std::current_exception();
    }
  }

  void check(bool succeeded) const {
    if (succeeded) return;
    throw io::FileError(fmt::format("cannot write {}: {}", file_.name, zip_strerror(zip_.get())));
  }

  OutputFile file_;
  bool compressed_;
  std::deque<std::string> headers_;
  std::vector<UntypedArray> arrays_;
  std::exception_ptr interruption_;
  Zip zip_;
};

// Replacing a name must not take a group of other arrays with it, nor part of a matrix.
void require_no_group(const Source& existing, const std::string& name) {
  for (std::string above = name; !above.empty();) {
    above = parent_of(above);
    const auto is_matrix_above = [&](const io::Entry& entry) {
      return entry.name == above && entry.kind == io::EntryKind::sparse;
    };
    if (std::ranges::any_of(existing.list(above), is_matrix_above)) {
      throw ValueError(
          fmt::format("cannot write {}: {} is one sparse matrix, with no room for more",
                      existing.subject(name), existing.subject(above)));
    }
  }
  const std::vector<io::Entry> below = existing.list(name);
  if (below.empty() || (below.size() == 1 && below[0].name == name)) return;
  throw ValueError(fmt::format("cannot write {}: it is a group, which holds {}",
                               existing.subject(name), quote(below[0].name)));
}

// An archiver that unpacks such a member may write outside its folder, on Windows too.
void require_safe_name(const std::filesystem::path& path, const std::string& name) {
  std::string parts = "/" + name + "/";
  std::ranges::replace(parts, '\\', '/');
  const bool has_drive = parts.find(":/") == 2 && name.size() > 2;
  if (parts.find("/../") == std::string::npos && !name.starts_with('\\') && !has_drive) return;
  throw ValueError(fmt::format(
      "cannot write {}: unpacking a member named {} could write outside the folder; give it "
      "another name",
      path.string(), quote(name)));
}

}  // namespace

void save_npz(const std::filesystem::path& path, const SavePlan& plan) {
  if (plan.items.empty()) {
    throw ValueError(fmt::format("cannot write {}: there is no array to put in it", path.string()));
  }
  for (const NamedStorable& named : plan.items) require_safe_name(path, named.name);
  NpzWriter writer(path, plan);
  if (plan.keeps_others) {
    const auto existing = open_npz(path, {.device = Device::cpu()});
    for (const NamedStorable& named : plan.items) {
      require_no_group(*existing, named.name);
      writer.remove(named.name);
    }
  }
  for (const NamedStorable& named : plan.items) {
    std::visit([&](const auto& item) { writer.add(named.name, item); }, named.item.value);
  }
  writer.commit();
}

}  // namespace cusk::detail
