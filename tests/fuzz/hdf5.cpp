// libFuzzer's entry to all that cusk does with an HDF5 file that it reads.

#include <string>
#include <vector>

#include <cusk/internal/copy_hdf5.hpp>
#include <cusk/io.hpp>

#include "fuzz/attempt.hpp"
#include "support/files.hpp"

namespace {

using namespace cusk;
using fuzz::attempt;

void read_attributes(const io::File& file, const std::string& object) {
  for (const std::string& name : file.attributes(object)) {
    attempt([&] { file.attribute<std::vector<double>>(object, name); });
    attempt([&] { file.attribute<std::vector<std::string>>(object, name); });
  }
}

void read_everything(const io::File& file) {
  attempt([&] { read_attributes(file, "/"); });
  for (const io::Entry& entry : file.list()) {
    attempt([&] { read_attributes(file, entry.name); });
    attempt([&] { file.read<std::complex<double>>(entry.name); });
    attempt([&] { file.read<std::int32_t>(entry.name, {slice(1, none, 2)}); });
    attempt([&] { file.read_csr<float, std::int64_t>(entry.name); });
    attempt([&] { file.read_strings(entry.name); });
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const support::ScratchFolder folder;
  set_memory_limit(Device::cpu(), std::size_t{8} << 20);
  const std::filesystem::path path = folder.write("input.h5", {data, size});
  attempt([&] { read_everything(io::File(path)); });
  attempt([&] { detail::copy_hdf5(path, {}, folder / "copy.h5", {}); });
  return 0;
}
