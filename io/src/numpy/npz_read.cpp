#include <algorithm>
#include <array>

#include <fmt/core.h>

#include <cusk/internal/csr_indices.hpp>
#include <cusk/io/error.hpp>

#include "files/messages.hpp"
#include "formats/formats.hpp"
#include "formats/sparse_parts.hpp"
#include "numpy/archive.hpp"

namespace cusk::detail {
namespace {

constexpr std::array<std::string_view, 10> scipy_members{
    "format", "shape", "data", "indices", "indptr", "row", "col", "coords", "offsets", "_is_array"};

class NpzSource final : public Source {
 public:
  NpzSource(const std::filesystem::path& path, bool allow_huge)
      : Source(path, allow_huge), archive_(path) {}

  std::vector<io::Entry> list(const std::string& group) const override {
    std::vector<io::Entry> entries;
    for (const auto& member : archive_.members()) {
      const std::string& name = member.first;
      if (!group.empty() && !name.starts_with(group + "/")) continue;
      const std::string parent = parent_of(name);
      const std::string_view leaf = std::string_view(name).substr(name.rfind('/') + 1);
      if (std::ranges::count(scipy_members, leaf) == 0 || !is_matrix(parent)) {
        entries.push_back(archive_.header(name).entry(name));
      } else if (leaf == "format") {
        entries.push_back(matrix_entry(parent));
      }
    }
    return entries;
  }

  io::Entry find(const std::string& name) const override {
    if (has(name)) return archive_.header(name).entry(name);
    return is_matrix(name) ? matrix_entry(name) : Source::find(name);
  }

 protected:
  UntypedArray read_dense(const io::Entry& entry, DType dtype, Device device) const override {
    return archive_.array(entry.name, dtype, device);
  }

  csr::Matrix read_sparse(const io::Entry& entry, DType dtype, DType index_type,
                          Device device) const override {
    const std::string& format = entry.storage;
    const std::string whole = subject(entry.name);
    const auto part = [&](const char* name, DType type, Device on) {
      return archive_.array(joined(entry.name, name), type, on);
    };
    const auto compressed = [&](DType indices, Device on) {
      return csr::Matrix{
          csr::Pattern{entry.shape, part("indptr", indices, on), part("indices", indices, on)},
          part("data", dtype, on)};
    };
    if (format == "csr" || format == "csc") {
      return from_compressed(whole, compressed(index_type, device), format == "csc");
    }
    if (format == "coo") {
      const auto [rows, columns] = coordinates(entry.name, index_type, device);
      return from_coordinates(whole, {entry.shape, rows, columns, part("data", dtype, device)});
    }
    if (format != "bsr" && format != "dia") {
      throw io::FormatError(
          fmt::format("{} has the unknown sparse format {}", whole, excerpt(format)));
    }
    const Device host = Device::cpu();
    const csr::Triplets triplets =
        format == "bsr" ? unpack_blocks(whole, compressed(csr::int64, host))
                        : unpack_diagonals(whole, entry.shape, part("offsets", csr::int64, host),
                                           part("data", dtype, host));
    return from_coordinates(
        whole,
        {entry.shape, csr::converted(copy(triplets.row, device), index_type),
         csr::converted(copy(triplets.col, device), index_type), copy(triplets.data, device)});
  }

 private:
  bool has(const std::string& name) const { return archive_.members().contains(name); }

  // SciPy puts a matrix's members at the top. Below a name, they are one matrix among others.
  bool is_matrix(const std::string& name) const {
    return has(joined(name, "format")) && has(joined(name, "shape")) && has(joined(name, "data")) &&
           !archive_.word(joined(name, "format")).empty();
  }

  io::Entry matrix_entry(const std::string& name) const {
    io::Entry entry = archive_.header(joined(name, "data")).entry(name);
    if (entry.kind != io::EntryKind::array) return entry;
    entry.kind = io::EntryKind::sparse;
    entry.nnz = checked_size(entry.shape, dtype_of<bool>());
    entry.shape = matrix_shape(subject(name),
                               archive_.array(joined(name, "shape"), csr::int64, Device::cpu()));
    entry.storage = archive_.word(joined(name, "format"));
    return entry;
  }

  std::pair<UntypedArray, UntypedArray> coordinates(const std::string& name, DType index_type,
                                                    Device device) const {
    if (!has(joined(name, "coords"))) {
      return {archive_.array(joined(name, "row"), index_type, device),
              archive_.array(joined(name, "col"), index_type, device)};
    }
    const UntypedArray both = archive_.array(joined(name, "coords"), index_type, device);
    if (both.shape.size() != 2 || both.shape[0] != 2) {
      throw io::FormatError(
          fmt::format("{} has coordinates of shape {}, where a matrix has two rows", subject(name),
                      to_string(both.shape)));
    }
    return {subscript(both, {int64_t{0}}), subscript(both, {int64_t{1}})};
  }

  NpyArchive archive_;
};

}  // namespace

std::unique_ptr<Source> open_npz(const std::filesystem::path& path,
                                 const io::LoadOptions& options) {
  return std::make_unique<NpzSource>(path, options.allow_huge);
}

}  // namespace cusk::detail
