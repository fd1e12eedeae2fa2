// libFuzzer's entry to cusk's own parsers: Matrix Market, tables, .npy and .npz.

#include <array>
#include <string>
#include <vector>

#include <zip.h>

#include <cusk/io.hpp>

#include "fuzz/attempt.hpp"
#include "support/files.hpp"

namespace {

using namespace cusk;
using fuzz::attempt;
namespace fs = std::filesystem;

std::vector<std::string_view> arrays_in(std::string_view bytes) {
  std::vector<std::string_view> arrays;
  while (bytes.starts_with("\x93NUMPY")) {
    arrays.push_back(bytes.substr(0, bytes.find("\x93NUMPY", 1)));
    bytes.remove_prefix(arrays.back().size());
  }
  return arrays;
}

// No mutation of an archive passes its checksums, so a run of .npy files stands for SciPy's
// members.
void pack(const std::vector<std::string_view>& arrays, const fs::path& path) {
  constexpr std::array names{"format.npy", "shape.npy", "data.npy",    "indices.npy", "indptr.npy",
                             "row.npy",    "col.npy",   "offsets.npy", "coords.npy"};
  zip_t* zip = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (std::size_t i = 0; i < std::min(arrays.size(), names.size()); ++i) {
    zip_source_t* source = zip_source_buffer(zip, arrays[i].data(), arrays[i].size(), 0);
    zip_set_file_compression(zip, zip_file_add(zip, names.at(i), source, 0), ZIP_CM_STORE, 0);
  }
  zip_close(zip);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const support::ScratchFolder folder;
  set_memory_limit(Device::cpu(), std::size_t{8} << 20);
  const std::string_view bytes(data, size);
  if (bytes.find("\x89HDF") != std::string_view::npos) return -1;
  const fs::path path = folder.write("input", bytes);
  if (const auto arrays = arrays_in(bytes); arrays.size() > 1) pack(arrays, path);
  attempt([&] { io::load_all(path); });
  attempt([&] { io::load<std::int8_t>(path); });
  attempt([&] { io::load<std::complex<float>>(path); });
  attempt([&] { io::load_csr<double, std::int64_t>(path); });
  attempt([&] { io::load_csr<std::complex<float>>(path, {.header = true, .triplets = true}); });
  attempt([&] { io::load(path, {.name = "x", .decimal_comma = true}); });
  return 0;
}
