#include <utility>

#include "files/output_file.hpp"
#include "formats/formats.hpp"
#include "numpy/npy_header.hpp"
#include "transfer/contiguous.hpp"

namespace cusk::detail {
namespace {

class NpySource final : public Source {
 public:
  NpySource(const std::filesystem::path& path, bool allow_huge)
      : Source(path, allow_huge), input_(path) {
    std::int64_t position = 0;
    header_ = read_npy_header(
        [&](std::int64_t count) {
          return input_.peek(std::exchange(position, position + count), count);
        },
        file());
    if (header_.encoding) elements().require_complete();
  }

  std::vector<io::Entry> list(const std::string& group) const override {
    if (!group.empty()) return {};
    return {header_.entry("")};
  }

 protected:
  UntypedArray read_dense(const io::Entry& /*entry*/, DType dtype, Device device) const override {
    UntypedArray array = allocate(dtype, header_.shape, device);
    elements().read(Hyperslab::whole(header_.stored_shape()),
                    header_.fortran_order ? transpose(array) : array);
    return array;
  }

 private:
  ContiguousArray elements() const {
    return {input_, header_.length, file(), *header_.encoding, header_.stored_shape()};
  }

  InputFile input_;
  NpyHeader header_;
};

}  // namespace

std::unique_ptr<Source> open_npy(const std::filesystem::path& path,
                                 const io::LoadOptions& options) {
  return std::make_unique<NpySource>(path, options.allow_huge);
}

void save_npy(const std::filesystem::path& path, const UntypedArray& array) {
  OutputFile file(path);
  const std::string header = format_npy_header(descr_of(array.dtype), array.shape);
  file.write_at(0, header.data(), std::ssize(header));
  ContiguousArray(file, std::ssize(header), file.name, {array.dtype}, array.shape)
      .write(Hyperslab::whole(array.shape), array);
  file.commit();
}

}  // namespace cusk::detail
