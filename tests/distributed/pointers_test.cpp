// Watches, through MPI's profiling interface, which memory cusk hands to MPI.

#include "distributed/ranks.hpp"
#include "ranks/staging.hpp"

namespace {

using namespace cusk;
using namespace support;

struct Sent {
  bool is_watched = false;
  int64_t bytes_from_gpu = 0;
} sent;

bool is_on_gpu(const void* address) {
  try {
    Buffer::borrow(const_cast<void*>(address), 1, Device::cpu());
    return false;
  } catch (const DeviceError&) {
    return true;
  }
}

bool mpi_takes_device_pointers() {
#if CUSK_WITH_CUDA
  return detail::mpi::mpi_reaches_gpus();
#else
  return false;
#endif
}

TEST(Pointers, AreTheDevicesExactlyWhereMpiTakesThem) {
  const bool is_direct = Device::current().is_cuda() && mpi_takes_device_pointers();
  RecordProperty("device_pointers", is_direct ? "yes" : "no");
  on_groups(
      [&](const Group& group) {
        // Each row reads from the far end, and so messages are past the size that MPI sends
        // eagerly.
        constexpr int64_t n = 200'000;
        std::vector<Triplet> entries(n);
        for (int64_t i = 0; i < n; ++i) entries[i] = {i, n - 1 - i, 2};
        const Matrix mirror = reference::from_triplets(n, n, entries);
        const auto a = group.spread<double>(mirror);
        Random random;
        for (int round = 0; round < 3; ++round) {
          const Vector x = to_reference(to_device<double>(random.vector(n)));
          sent = {.is_watched = true};
          const Array<double> y = matmul(a, part_of<double>(x, a.columns()));
          sent.is_watched = false;
          EXPECT_TRUE(group.whole(y) == reference::multiply(mirror, x));
          if (group.rank == 0) {
            EXPECT_EQ(sent.bytes_from_gpu > 400'000, is_direct) << sent.bytes_from_gpu;
          }
        }
      },
      2);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): MPI's name
extern "C" int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag,
                         MPI_Comm comm, MPI_Request* request) {
  if (sent.is_watched && count > 0 && is_on_gpu(buf)) sent.bytes_from_gpu += count;
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}
