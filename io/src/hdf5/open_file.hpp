#pragma once

#include <exception>
#include <string>

#include <cusk/io/error.hpp>

#include "hdf5/write_queue.hpp"

namespace cusk::detail {

/// What an io::File holds, and how a failed write bears on what follows.
struct OpenFile {
  OpenFile(const std::filesystem::path& path, io::Mode mode);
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

  void close();

  /// For a file that nobody closes. The program's exit calls it too.
  void abandon() noexcept;
  bool is_abandoned() const { return is_abandoned_; }

  hdf5::Hdf5Source source;
  hdf5::WriteQueue queue;

 private:
  void spoil(const std::exception& error);
  void require_whole() const;

  std::string spoiled_by_;
  bool is_abandoned_ = false;
  int exceptions_at_opening_ = std::uncaught_exceptions();
};

}  // namespace cusk::detail
