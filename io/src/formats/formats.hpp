#pragma once

// What each format offers to load() and save().

#include <filesystem>
#include <memory>

#include <cusk/io/load_save.hpp>

#include "formats/source.hpp"
#include "hdf5/attribute_copy.hpp"

namespace cusk::detail {

std::unique_ptr<Source> open_hdf5(const std::filesystem::path& path,
                                  const io::LoadOptions& options);
std::unique_ptr<Source> open_npy(const std::filesystem::path& path, const io::LoadOptions& options);
std::unique_ptr<Source> open_npz(const std::filesystem::path& path, const io::LoadOptions& options);
std::unique_ptr<Source> open_matrix_market(const std::filesystem::path& path,
                                           const io::LoadOptions& options);
std::unique_ptr<Source> open_table(const std::filesystem::path& path,
                                   const io::LoadOptions& options);

/// How a format with names stores a list of items.
struct SavePlan {
  std::vector<NamedStorable> items;
  bool keeps_others = false;  ///< The file exists, and only items of these names are replaced.
  bool compressed = false;
  std::string comment;
  std::vector<hdf5::CopiedAttribute> attributes{};
};

void save_hdf5(const std::filesystem::path& path, const SavePlan& plan);
void save_npz(const std::filesystem::path& path, const SavePlan& plan);
void save_npy(const std::filesystem::path& path, const UntypedArray& array);
void save_matrix_market(const std::filesystem::path& path, const Storable& item,
                        const std::string& comment);
void save_table(const std::filesystem::path& path, const UntypedArray& array);

/// The extension in lower case, before any .gz or .bz2.
std::string inner_extension(const std::filesystem::path& path);

}  // namespace cusk::detail
