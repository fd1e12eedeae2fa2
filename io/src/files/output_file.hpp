#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace cusk::detail {

/// Writes to a temporary file that only commit() puts in place, so a failure loses nothing.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail(const std::string& cause) const;
  void check(bool succeeded) const;

  std::filesystem::path path_;
  std::filesystem::path target_;  // The path with its links followed, so that they stay links.
  std::filesystem::path temporary_;
  std::FILE* file_ = nullptr;
};

}  // namespace cusk::detail
