#pragma once

#include <exception>
#include <memory>
#include <string>
#include <vector>

#include <sys/types.h>

#include <cusk/io/error.hpp>

#include "files/journaled_file.hpp"
#include "hdf5/write_queue.hpp"

namespace cusk::detail {

/// What an io::File holds, and how a failed write bears on what follows.
struct OpenFile {
  OpenFile(const std::filesystem::path& path, io::Mode mode, const io::OpenOptions& options = {});
  ~OpenFile();
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  hdf5::Container& container() const { return source.container(); }

  /// Waits for pending writes, and throws an error of theirs that no handle has reported.
  void settle();

  /// Throws unless the file may be changed.
  void prepare_to_change();

  /// Runs a change. In Mode::write, its failure keeps the file from ever being committed.
  template <class Change>
  auto guarding(const Change& change) {
    try {
      return change();
    } catch (const io::FileError& error) {
      spoil(error);
      throw;
    }
  }

  /// Stores the elements now, or undoes the write.
  void store(hdf5::WriteJob job);

  /// The same for elements that replace others. That cannot be undone alone, so a failure gives up
  /// all changes since the last flush.
  void overwrite(const hdf5::WriteJob& job);

  /// Frees the name of an array or a matrix for a new one. From then on, only close() commits. With
  /// `reuses_space` the old one goes at once, and a new one in its space needs the journal.
  /// Without, it keeps its space until close().
  void start_replacing(const std::string& name, bool reuses_space = true);

  void flush();
  void close();

  /// For a file that nobody closes. The program's exit calls it too.
  void abandon() noexcept;

  /// Throws ValueError if it is abandoned, closed by H5close, or the parent process's.
  void require_open() const;

 private:
  // On the heap, so that a forked child can leave them alone.
  std::unique_ptr<hdf5::Hdf5Source> own_source_;
  std::unique_ptr<hdf5::WriteQueue> own_queue_ = std::make_unique<hdf5::WriteQueue>();

 public:
  hdf5::Hdf5Source& source = *own_source_;
  hdf5::WriteQueue& queue = *own_queue_;

 private:
  bool is_inherited() const;
  void give_up(const std::string& cause);
  void spoil(const std::exception& error);
  void require_whole() const;

  std::shared_ptr<JournaledFile> journaled_;
  pid_t process_;
  bool is_replacing_ = false;
  std::vector<std::string> replaced_;  // The names under which old items wait for close().
  bool is_abandoned_ = false;
  int exceptions_at_opening_ = std::uncaught_exceptions();
};

}  // namespace cusk::detail
