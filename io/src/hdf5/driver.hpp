#pragma once

// The library rewrites a file's index in place, piece by piece, so a kill in between would damage
// it. This file driver is the default one, but sends those writes through a journal.

#include "files/descriptor.hpp"
#include "hdf5/library.hpp"

namespace cusk::detail::hdf5 {

/// A file that it opens is seen with its last commit complete. The caller holds the lock.
hid_t journaling_driver();

/// While it lives, that driver holds the library's writes back. Closing a file commits them too.
class Transaction {
 public:
  explicit Transaction(const Descriptor& file);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void commit() const;

 private:
  Lock lock_;
  int descriptor_;
  bool was_holding_;
};

}  // namespace cusk::detail::hdf5
