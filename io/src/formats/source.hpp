#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <cusk/io/bundle.hpp>
#include <cusk/io/entry.hpp>

#include "formats/size_limit.hpp"

namespace cusk::detail {

/// The dtype with which a listing marks an entry that find() refuses.
inline constexpr std::string_view unreadable = "unreadable";

/// A file of any format, open for reading.
class Source {
 public:
  Source(std::string file, bool allow_huge) : file_(std::move(file)), limit_(file_, allow_huge) {}
  virtual ~Source() = default;

  /// The entries at any depth below a group, by name. The empty name is the file.
  virtual std::vector<io::Entry> list(const std::string& group) const = 0;

  /// Throws NotFoundError, listing what is there.
  virtual io::Entry find(const std::string& name) const;

  /// The named entry, or for an empty name the file's only array or matrix.
  io::Entry choose(std::string_view name) const;

  // Each takes dense and sparse entries alike.
  UntypedArray array(const io::Entry& entry, DType dtype, Device device) const;
  csr::Matrix matrix(const io::Entry& entry, DType dtype, DType index_type, Device device) const;

  /// The arrays and matrices at and below `name`, each in its own type.
  io::Bundle read_all(std::string_view name, Device device) const;

  /// Throws FormatError unless the entry is an array or a matrix.
  void require_numbers(const io::Entry& entry) const;

  /// What an error calls an entry: FILE or FILE:NAME.
  std::string subject(std::string_view name) const;
  const std::string& file() const { return file_; }

 protected:
  const SizeLimit& limit() const { return limit_; }

  /// What an entry counts against the limit when it is read with others.
  virtual double unpacked_bytes(const io::Entry& entry) const;

  /// Throws FormatError if the entry could be another matrix than it seems to be.
  virtual void require_unambiguous(const io::Entry& /*entry*/) const {}

  virtual UntypedArray read_dense(const io::Entry& entry, DType dtype, Device device) const = 0;

  /// For the formats that have sparse entries.
  virtual csr::Matrix read_sparse(const io::Entry& entry, DType dtype, DType index_type,
                                  Device device) const;

 private:
  void require_modest_rows(const io::Entry& entry) const;

  std::string file_;
  SizeLimit limit_;
};

/// Without empty parts and ".". Throws ValueError past the limit on nesting.
std::string normal_name(std::string_view name);

/// "group/name", where either may be empty.
std::string joined(std::string_view group, std::string_view name);

/// Empty for a name at the top.
std::string parent_of(const std::string& name);

inline constexpr int deepest_nesting = 64;

std::string subject_of(std::string_view file, std::string_view name);

[[noreturn]] void throw_not_found(std::string_view file, std::string_view name,
                                  const std::vector<std::string>& present);

}  // namespace cusk::detail
