#pragma once

// The library forgets a file's free space when it closes it, so what a save replaces can leave a
// gap for good. A file with many gaps is therefore replaced with a copy that has none. The caller
// holds the file's Turn.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hdf5/container.hpp"

namespace cusk::detail::hdf5 {

/// Whether a file that grows so is due to have its gaps measured. That visits every object, so it
/// is done only at four sizes for each doubling, from 1 MiB on.
bool is_due_for_survey(std::int64_t size_before, std::int64_t size_after);

/// About the size of a copy that lacks the items `left_out`. Nothing if the file has more than
/// `most_names`, or on any doubt that a copy could take its place unnoticed.
std::optional<std::int64_t> size_of_copy(const Container& file,
                                         const std::vector<std::string>& left_out = {},
                                         std::size_t most_names = SIZE_MAX);

/// Whether a copy is worth its cost.
bool is_wasteful(std::int64_t size, std::int64_t size_of_copy);

/// Fills a new file from one that has a size_of_copy(). Returns whether the two agree, and throws
/// FormatError for damage.
bool copy_contents(const Container& from, Container& to);

/// For a closed file that has grown from `size_before`. It leaves the file alone on any failure.
void repack_if_wasteful(const std::filesystem::path& path, std::int64_t size_before);

}  // namespace cusk::detail::hdf5
