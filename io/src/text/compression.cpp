#include "text/compression.hpp"

#include <cstdio>
#include <string>
#include <utility>

#include <bzlib.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <cusk/io/error.hpp>

#include "files/messages.hpp"

namespace cusk::detail {
namespace {

struct Closer {
  void operator()(gzFile_s* file) const { gzclose(file); }
  void operator()(std::FILE* file) const { std::fclose(file); }
};

[[noreturn]] void fail_to_reopen(const Descriptor& file) {
  throw io::FileError(fmt::format("cannot open {} again", file.name));
}

int duplicate(const Descriptor& file) {
  const int number = dup(file.number);
  if (number < 0) fail_to_reopen(file);
  return number;
}

template <class Stream>
std::unique_ptr<Stream, Closer> owned(Stream* stream, const Descriptor& file) {
  if (stream == nullptr) fail_to_reopen(file);
  return std::unique_ptr<Stream, Closer>(stream);
}

[[noreturn]] void report_damage(const Descriptor& file, std::string_view format, bool truncated) {
  throw io::FormatError(fmt::format("{} is {}: its {} stream {}", file.name,
                                    truncated ? "truncated" : "damaged", format,
                                    truncated ? "ends too soon" : "does not decompress"));
}

class GzipInflater final : public Inflater {
 public:
  explicit GzipInflater(const Descriptor& file)
      : file_(file), stream_(owned(gzdopen(duplicate(file), "rb"), file)) {
    gzbuffer(stream_.get(), 1U << 18);
  }

  std::size_t read(char* bytes, std::size_t count) override {
    const int got = gzread(stream_.get(), bytes, static_cast<unsigned>(count));
    int status = Z_OK;
    gzerror(stream_.get(), &status);
    if (status != Z_OK) report_damage(file_, "gzip", status == Z_BUF_ERROR);
    return got;
  }

 private:
  Descriptor file_;
  std::unique_ptr<gzFile_s, Closer> stream_;
};

class Bzip2Inflater final : public Inflater {
 public:
  explicit Bzip2Inflater(const Descriptor& file)
      : file_(file), input_(owned(fdopen(duplicate(file), "rb"), file)) {}
  ~Bzip2Inflater() override { BZ2_bzReadClose(nullptr, stream_); }

  // Parallel compressors write one stream after another.
  std::size_t read(char* bytes, std::size_t count) override {
    int got = 0;
    while (got == 0 && (stream_ != nullptr || std::ftell(input_.get()) < file_.size())) {
      int status = BZ_OK;
      if (stream_ == nullptr) stream_ = BZ2_bzReadOpen(&status, input_.get(), 0, 0, nullptr, 0);
      got = BZ2_bzRead(&status, stream_, bytes, static_cast<int>(count));
      if (status < BZ_OK) report_damage(file_, "bzip2", status == BZ_UNEXPECTED_EOF);
      if (status == BZ_STREAM_END) end_stream();
    }
    return got;
  }

 private:
  void end_stream() {
    void* unused = nullptr;
    int unused_bytes = 0;
    BZ2_bzReadGetUnused(nullptr, stream_, &unused, &unused_bytes);
    BZ2_bzReadClose(nullptr, std::exchange(stream_, nullptr));
    std::fseek(input_.get(), -unused_bytes, SEEK_CUR);
  }

  Descriptor file_;
  std::unique_ptr<std::FILE, Closer> input_;
  BZFILE* stream_ = nullptr;
};

class GzipDeflater final : public Deflater {
 public:
  explicit GzipDeflater(const Descriptor& file)
      : file_(file), stream_(owned(gzdopen(duplicate(file), "wb"), file)) {}

  void write(std::string_view bytes) override {
    file_.check_write(gzfwrite(bytes.data(), 1, bytes.size(), stream_.get()) == bytes.size());
  }
  void finish() override { file_.check_write(gzclose(stream_.release()) == Z_OK); }

 private:
  Descriptor file_;
  std::unique_ptr<gzFile_s, Closer> stream_;
};

class Bzip2Deflater final : public Deflater {
 public:
  explicit Bzip2Deflater(const Descriptor& file)
      : file_(file),
        output_(owned(fdopen(duplicate(file), "wb"), file)),
        stream_(BZ2_bzWriteOpen(nullptr, output_.get(), 9, 0, 0)) {}
  ~Bzip2Deflater() override {
    // bzip2 does not free a stream whose file is in error.
    std::clearerr(output_.get());
    BZ2_bzWriteClose(nullptr, stream_, 1, nullptr, nullptr);
  }

  void write(std::string_view bytes) override {
    int status = BZ_OK;
    BZ2_bzWrite(&status, stream_, const_cast<char*>(bytes.data()), static_cast<int>(bytes.size()));
    file_.check_write(status == BZ_OK);
  }
  void finish() override {
    int status = BZ_OK;
    BZ2_bzWriteClose(&status, stream_, 0, nullptr, nullptr);
    file_.check_write(status == BZ_OK);
    stream_ = nullptr;
  }

 private:
  Descriptor file_;
  std::unique_ptr<std::FILE, Closer> output_;
  BZFILE* stream_;
};

}  // namespace

std::unique_ptr<Inflater> Inflater::of(const InputFile& file) {
  const std::string start = file.peek(0, 3);
  if (start.starts_with("\x1f\x8b")) return std::make_unique<GzipInflater>(file);
  if (start == "BZh") return std::make_unique<Bzip2Inflater>(file);
  return nullptr;
}

std::unique_ptr<Deflater> Deflater::of(const Descriptor& file) {
  const std::string name = lower_case(file.name);
  if (name.ends_with(".gz")) return std::make_unique<GzipDeflater>(file);
  if (name.ends_with(".bz2")) return std::make_unique<Bzip2Deflater>(file);
  return nullptr;
}

}  // namespace cusk::detail
