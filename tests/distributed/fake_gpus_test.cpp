// Ranks on a machine with four GPUs, as a stand-in for CUDA's runtime sees them.

#include <cstdlib>
#include <cstring>
#include <future>

#include <cuda_runtime_api.h>

#include "distributed/ranks.hpp"
#include "ranks/staging.hpp"
#include "stand_ins/fake_cuda.hpp"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

namespace {

using namespace cusk;

const char* mpi_version = "";
int mpi_reports_cuda = 0;

template <class Work>
auto on_new_thread(Work work) {
  return std::async(std::launch::async, std::move(work)).get();
}

int own_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

TEST(FakeGpus, ARankMakesAContextOnItsOwnGpuAlone) {
  unsetenv("CUSK_DEVICE");
  const Device own = distributed::device_for(MPI_COMM_WORLD);
  EXPECT_EQ(own, Device::cuda(own_rank()));
  const auto a = asarray(std::vector{1.0, 2.0}, own);
  EXPECT_EQ(on_new_thread([&] { return a.to_vector(); }), (std::vector{1.0, 2.0}));
  EXPECT_EQ(on_new_thread([] { return Device::current(); }), own);
  std::optional<Stream> stream(own);
  on_new_thread([&] { stream.reset(); });
  std::optional<Graph> graph = Graph::record([] {}, own);
  on_new_thread([&] { graph.reset(); });
  EXPECT_EQ(fake_cuda::state().contexts, std::set{own.index()});

  const auto chooses_another = [&] {
    EXPECT_EQ(cudaSetDevice(3 - own.index()), cudaSuccess);
    a.assign(0);
    return Device::current();
  };
  EXPECT_EQ(on_new_thread(chooses_another), Device::cuda(3 - own.index()));
}

bool hands_device_memory_to(const char* version, int reports_cuda) {
  mpi_version = version;
  mpi_reports_cuda = reports_cuda;
  const auto halo = empty<double>(8, Device::cuda(own_rank()));
  bool is_device_memory = false;
  detail::mpi::carry_from_gpu(*detail::mpi::new_staging(), halo.untyped(), halo.untyped(), {},
                              [&](const std::byte* source, std::byte* /*landing*/) {
                                is_device_memory = fake_cuda::state().allocations.contains(source);
                              });
  return is_device_memory;
}

TEST(FakeGpus, OnlyAnMpiThatIsKnownToTakeDevicePointersGetsThem) {
  unsetenv("CUSK_GPU_AWARE_MPI");
  EXPECT_FALSE(hands_device_memory_to("Open MPI v4.1.6, package: Debian OpenMPI", 1));
  EXPECT_FALSE(hands_device_memory_to("Open MPI v5.0.8", 0));
#ifdef MPIX_CUDA_AWARE_SUPPORT
  EXPECT_TRUE(hands_device_memory_to("Open MPI v5.0.8", 1));
#endif
  setenv("CUSK_GPU_AWARE_MPI", "1", 1);
  EXPECT_TRUE(hands_device_memory_to("Open MPI v4.1.6", 1));
  setenv("CUSK_GPU_AWARE_MPI", "0", 1);
  EXPECT_FALSE(hands_device_memory_to("Open MPI v5.0.8", 1));
}

}  // namespace

// The other tests' main opens a DeviceScope, which would hide the default device.
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}

// NOLINTBEGIN(readability-identifier-naming): MPI's names
extern "C" int MPI_Get_library_version(char* version, int* resultlen) {
  *resultlen = static_cast<int>(std::strlen(mpi_version));
  std::memcpy(version, mpi_version, *resultlen + 1);
  return MPI_SUCCESS;
}

extern "C" int MPIX_Query_cuda_support() { return mpi_reports_cuda; }
// NOLINTEND(readability-identifier-naming)
