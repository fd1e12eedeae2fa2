#pragma once

// A journal is a copy of writes that must happen all or not at all. It lies at the file's end while
// they are made, in the format that docs/hdf5.md gives.

#include <cstdint>

#include "files/overlay.hpp"

namespace cusk::detail {

/// Stores the writes that lie before `end`, from `start` on, and ends the file there.
void write_journal(const Descriptor& file, const Overlay& writes, std::int64_t end,
                   std::int64_t start);

/// Fills an empty overlay from the file's journal, if it has a whole one.
void read_journal(const Descriptor& file, Overlay& writes);

}  // namespace cusk::detail
