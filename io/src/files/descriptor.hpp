#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace cusk::detail {

class JournaledFile;

/// An open file that somebody else closes. Several threads may use it at once.
struct Descriptor {
  int number = -1;
  std::string name;  ///< As the user knows the file.

  /// If it is set, all the calls below go through it.
  std::shared_ptr<JournaledFile> journaled{};

  std::int64_t size() const;

  /// Throws FormatError if the file ends too soon.
  void read_at(std::int64_t offset, void* bytes, std::int64_t count) const;
  void write_at(std::int64_t offset, const void* bytes, std::int64_t count) const;
  void set_size(std::int64_t bytes) const;
  void sync() const;

  /// As write_at(), for bytes that will soon be synced: the disk starts on them while the caller
  /// prepares the next. Not for a journaled file.
  void write_eagerly_at(std::int64_t offset, std::string_view bytes) const;

  /// Takes disk space for those bytes, where the file system can. Throws FileError if it has none.
  void allocate(std::int64_t offset, std::int64_t count) const;

  /// Throws FileError with errno's cause, unless a call that writes has succeeded.
  void check_write(bool succeeded) const;
};

/// Locks an open file without waiting, against other programs and other opens in this one.
enum class Locking { done, busy, unsupported };
Locking try_to_lock(int number, bool exclusively);

/// Whether that path still leads to the open file.
bool is_named(int number, const std::filesystem::path& path);

/// A regular file, open for reading.
class InputFile : public Descriptor {
 public:
  explicit InputFile(const std::filesystem::path& path);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  /// Up to `count` bytes; fewer at the end of the file.
  std::string peek(std::int64_t offset, std::int64_t count) const;
};

}  // namespace cusk::detail
