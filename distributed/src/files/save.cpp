#include <numeric>

#include <cusk/distributed/files.hpp>
#include <cusk/internal/dispatch.hpp>
#include <cusk/io/file.hpp>

#include "matrix/state.hpp"

namespace cusk::detail::mpi {
namespace {

// Brings each rank's part to the first rank's host in turn, in blocks of a bounded size.
class Collection {
 public:
  Collection(SharedRanks ranks, const UntypedArray& own) : ranks_(std::move(ranks)), own_(own) {
    if (own.shape.empty()) throw ShapeError("a rank's part needs an axis to be joined along");
    Shape row = own.shape;
    row[0] = 1;
    ranks_->require_same("the type and the shape of a row",
                         name_of(own.dtype) + " " + to_string(row));
    constexpr int64_t block_bytes = int64_t{64} << 20;
    const int64_t row_bytes = checked_size(row, own.dtype) * own.dtype.bytes;
    rows_at_once_ = greater<int64_t>(1, block_bytes / greater<int64_t>(row_bytes, 1));
    counts_ = ranks_->allgather(own.shape[0]);
  }

  bool is_first() const { return ranks_->rank() == 0; }

  /// With no rows, except on the first rank.
  Shape shape() const {
    Shape whole = own_.shape;
    whole[0] = is_first() ? std::accumulate(counts_.begin(), counts_.end(), int64_t{0}) : 0;
    return whole;
  }

  /// The first rank calls `take(rows, block)`.
  template <class Take>
  void run(const Take& take) const {
    int64_t next = 0;
    for (int rank = 0; rank < ranks_->size(); ++rank) {
      for (int64_t done = 0; done < counts_[rank]; done += rows_at_once_) {
        const int64_t count = lesser(rows_at_once_, counts_[rank] - done);
        const UntypedArray block = send_block(rank, done, count);
        if (is_first()) take(slice(next, next + count), block);
        next += count;
      }
    }
  }

 private:
  UntypedArray send_block(int from, int64_t first, int64_t count) const {
    const bool sends = ranks_->rank() == from;
    const Slice rows = sends ? slice(first, first + count) : slice(0);
    Route route;
    if (sends || is_first()) {
      route.legs.push_back({sends ? 0 : from, sends ? count : 0, is_first() ? count : 0});
    }
    return ranks_->exchanged(route, copy(subscript(own_, {rows}), Device::cpu()));
  }

  SharedRanks ranks_;
  UntypedArray own_;
  std::vector<int64_t> counts_;
  int64_t rows_at_once_ = 1;
};

void create(io::File& file, std::string_view name, DType dtype, const Shape& shape) {
  with_scalar_type(dtype, [&]<class T>(T /*type*/) { file.create<T>(name, shape); });
}

}  // namespace

void save_rows(MPI_Comm communicator, const std::filesystem::path& path, std::string_view name,
               const UntypedArray& own) {
  const SharedRanks ranks = Communicator::of(communicator);
  ranks->together([&] {
    const Collection parts(ranks, own);
    std::optional<io::File> file;
    if (parts.is_first()) {
      create(file.emplace(path, io::Mode::write), name, own.dtype, parts.shape());
    }
    parts.run([&](Slice rows, const UntypedArray& block) {
      file.value().write_part(name, {rows}, Storable(block));
    });
    if (file) file->close();
  });
}

UntypedArray gather_rows(MPI_Comm communicator, const UntypedArray& own) {
  const SharedRanks ranks = Communicator::of(communicator);
  UntypedArray whole;
  ranks->together([&] {
    const Collection parts(ranks, own);
    whole = allocate(own.dtype, parts.shape(), Device::cpu());
    parts.run(
        [&](Slice rows, const UntypedArray& block) { assign(subscript(whole, {rows}), block); });
  });
  return whole;
}

}  // namespace cusk::detail::mpi
