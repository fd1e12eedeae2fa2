// Matrix Market behind load() and save(), where types are known only at run time.

#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/dispatch.hpp>
#include <cusk/io/matrix_market.hpp>

#include "formats/formats.hpp"
#include "matrix_market/read.hpp"
#include "transfer/conversion.hpp"

namespace cusk::detail {
namespace {

namespace fs = std::filesystem;

bool is_integer(DType dtype) {
  return dtype.kind != DType::Kind::real && dtype.kind != DType::Kind::complex;
}

class MatrixMarketSource final : public Source {
 public:
  MatrixMarketSource(const fs::path& path, bool allow_huge)
      : Source(path, allow_huge), info_(io::mminfo(path)), allow_huge_(allow_huge) {}

  std::vector<io::Entry> list(const std::string& group) const override {
    if (!group.empty()) return {};
    const bool is_sparse = info_.format == io::MmFormat::coordinate && info_.shape.size() == 2;
    const DType dtype = info_.field == io::MmField::complex   ? dtype_of<std::complex<double>>()
                        : info_.field == io::MmField::integer ? csr::int64
                                                              : dtype_of<double>();
    return {
        {.kind = is_sparse ? io::EntryKind::sparse : io::EntryKind::array,
         .shape = info_.shape,
         .dtype = name_of(dtype),
         .nnz = is_sparse ? info_.entries : 0,
         .storage = std::string(keyword(info_.field)).append(" ").append(keyword(info_.symmetry))}};
  }

 protected:
  UntypedArray read_dense(const io::Entry& /*entry*/, DType dtype, Device device) const override {
    MmReader reader(file(), allow_huge_);
    const UntypedArray read = is_integer(dtype) ? read_array<int64_t>(reader, device).untyped()
                                                : with_scalar_type(dtype, [&]<class T>(T) {
                                                    return read_array<T>(reader, device).untyped();
                                                  });
    return converted_exactly(read, dtype, file());
  }

  csr::Matrix read_sparse(const io::Entry& /*entry*/, DType dtype, DType index_type,
                          Device device) const override {
    MmReader reader(file(), allow_huge_);
    return csr::from_triplets(with_scalar_type(
        dtype, [&]<class T>(T) { return read_triplets<T>(reader, index_type, device); }));
  }

 private:
  io::MmInfo info_;
  bool allow_huge_;
};

// Always in double precision: the file does not say which type its digits are the shortest for.
template <class T>
void write_as(const fs::path& path, const Storable& item, const io::MmWriteOptions& options) {
  if (const UntypedArray* array = item.array()) {
    return io::mmwrite(path, Array<T>(converted_exactly(*array, dtype_of<T>(), path)), options);
  }
  if constexpr (Scalar<T>) {
    const csr::Triplets wide =
        csr::astype(csr::to_triplets(*item.matrix()), dtype_of<T>(), csr::int64);
    io::mmwrite(path, cusk::sparse::Coo<T, std::int64_t>(wide), options);
  }
}

}  // namespace

std::unique_ptr<Source> open_matrix_market(const fs::path& path, const io::LoadOptions& options) {
  return std::make_unique<MatrixMarketSource>(path, options.allow_huge);
}

void save_matrix_market(const fs::path& path, const Storable& item, const std::string& comment) {
  const DType dtype = item.array() != nullptr ? item.array()->dtype : item.matrix()->data.dtype;
  const auto write = is_integer(dtype)                    ? write_as<int64_t>
                     : dtype.kind == DType::Kind::complex ? write_as<std::complex<double>>
                                                          : write_as<double>;
  write(path, item, {.comment = comment.empty() ? "" : " " + comment});
}

}  // namespace cusk::detail
