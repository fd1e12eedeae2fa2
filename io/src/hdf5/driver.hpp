#pragma once

// The library rewrites a file in place, piece by piece, so a kill in between would damage it. This
// file driver is the default one, but writes to a JournaledFile. It also keeps failed writes from
// the library, which cannot recover from them, and a forked child from its parent's files.

#include <memory>
#include <string>

#include "files/journaled_file.hpp"
#include "hdf5/library.hpp"

namespace cusk::detail::hdf5 {

/// A file that it opens is seen with its last commit complete. The caller holds the lock.
hid_t journaling_driver();

/// For Descriptor::journaled. Null for a file that is only read, and has no journal.
std::shared_ptr<JournaledFile> journaled_file(int descriptor);

/// The name of the file that the library gives that serial number. It must be open, or be the last
/// one closed, as it is after the library has followed a link. The caller holds the lock.
std::string name_of_file(unsigned long serial);

/// For a chunk without filters, the library reports the size that it should have, and then reads
/// the size in its index. While this lives, a read of elements of any other size fails.
class ExpectedChunk {
 public:
  explicit ExpectedChunk(std::size_t bytes);
  ~ExpectedChunk();
  ExpectedChunk(const ExpectedChunk&) = delete;
  ExpectedChunk& operator=(const ExpectedChunk&) = delete;

 private:
  Lock lock_;
};

/// The library's writes to a file since the last commit. Closing the file commits them too.
class Transaction {
 public:
  explicit Transaction(const Descriptor& file) : descriptor_(file.number) {}

  void commit() const;

  /// Cuts off what a killed writer has left past the end of a file that has just been opened.
  void trim() const;

 private:
  Lock lock_;
  int descriptor_;
};

}  // namespace cusk::detail::hdf5
