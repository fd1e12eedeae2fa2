#include "files/spool.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

#include "files/output_file.hpp"

namespace cusk::detail {
namespace {

using std::int64_t;

constexpr int64_t memory_bytes = int64_t{16} << 20;

int64_t part_in_memory(int64_t position, int64_t count) {
  return std::clamp<int64_t>(memory_bytes - position, 0, count);
}

int open_unnamed(const std::filesystem::path& neighbour) {
  std::string name = beside(neighbour, ".", ".XXXXXX");
  const int number = mkostemp(name.data(), O_CLOEXEC);
  if (number >= 0) unlink(name.c_str());
  return number;
}

}  // namespace

Spool::Spool(std::filesystem::path neighbour, std::string name)
    : neighbour_(std::move(neighbour)), file_{-1, std::move(name)} {}

int64_t Spool::grow(int64_t count) {
  if (size_ + count > memory_bytes && file_.number < 0) {
    file_.number = open_unnamed(neighbour_);
    // A file can be writable in a folder that is not.
    if (file_.number < 0) {
      std::error_code unknown;
      file_.number = open_unnamed(std::filesystem::temp_directory_path(unknown) / "cusk");
    }
    file_.check_write(file_.number >= 0);
  }
  memory_.resize(std::min(size_ + count, memory_bytes));
  return std::exchange(size_, size_ + count);
}

void Spool::read_at(int64_t position, char* bytes, int64_t count) const {
  const int64_t first = part_in_memory(position, count);
  if (first > 0) std::copy_n(&memory_[position], first, bytes);
  file_.read_at(position + first - memory_bytes, bytes + first, count - first);
}

void Spool::write_at(int64_t position, const char* bytes, int64_t count) {
  const int64_t first = part_in_memory(position, count);
  if (first > 0) std::copy_n(bytes, first, &memory_[position]);
  file_.write_at(position + first - memory_bytes, bytes + first, count - first);
}

void Spool::clear() {
  if (file_.number >= 0) close(std::exchange(file_.number, -1));
  memory_.clear();
  size_ = 0;
}

}  // namespace cusk::detail
