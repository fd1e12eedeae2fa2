#pragma once

#include "runtime/backend.hpp"

namespace cusk::detail {

class CpuBackend final : public Backend {
 public:
  CpuBackend();

  DeviceInfo info() const override;
  std::shared_ptr<Allocator> default_allocator() override { return heap_; }
  void require_reachable(const void* pointer) override;

  void clear(void* target, std::size_t bytes) override;
  void copy(void* target, const void* source, std::size_t bytes) override;
  void upload(void* target, const void* host, std::size_t bytes) override;
  void download(void* host, const void* source, std::size_t bytes) override;
  void launch(const void* kernel, const Grid& grid, void** arguments) override;

  bool sort_by_key(const SortJob<std::uint32_t>& job) override;
  bool sort_by_key(const SortJob<std::uint64_t>& job) override;
  void exclusive_scan(std::int64_t* values, std::int64_t count) override;

  std::unique_ptr<Recorder> new_recorder(const int* flag) override;

 private:
  std::shared_ptr<Allocator> heap_;
};

}  // namespace cusk::detail
