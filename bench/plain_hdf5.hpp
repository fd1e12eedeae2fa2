#pragma once

#include <filesystem>
#include <vector>

namespace bench {

/// A dataset of doubles between the GPU and a file, as one would write it without cusk. The
/// pageable buffer is touched beforehand, so its page faults are not timed.
class PlainHdf5 {
 public:
  explicit PlainHdf5(std::size_t bytes) : host_(bytes) {}

  void read(const std::filesystem::path& path, const char* name, double* on_gpu);

  /// With the shape, chunks and filters of the dataset in `model`. It does not sync.
  void write_like(const std::filesystem::path& model, const char* name,
                  const std::filesystem::path& path, const double* on_gpu);

 private:
  std::vector<char> host_;
};

}  // namespace bench
