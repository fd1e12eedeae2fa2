#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <cusk/io/load_save.hpp>

namespace cusk::detail {

/// Copies the stored values of an array, a matrix or a group into another HDF5 file, with their
/// attributes. Without `saving.name`, an array or a matrix keeps the last part of its name. Returns
/// the attributes that it cannot copy, as OBJECT@NAME.
std::vector<std::string> copy_hdf5(const std::filesystem::path& from,
                                   const io::LoadOptions& loading, const std::filesystem::path& to,
                                   const io::SaveOptions& saving);

}  // namespace cusk::detail
