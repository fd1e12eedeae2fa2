#include "distributed/ranks.hpp"

#include <array>
#include <numeric>

namespace support {
namespace {

// All but the first rank print only their failures.
class FailurePrinter : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) std::cerr << "on another rank: " << result << '\n';
  }
};

class Mpi : public testing::Environment {
  void SetUp() override {
    MPI_Init(nullptr, nullptr);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) return;
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter);
  }
  void TearDown() override { MPI_Finalize(); }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): as GoogleTest's own tests register
[[maybe_unused]] const testing::Environment* const mpi = testing::AddGlobalTestEnvironment(new Mpi);

}  // namespace

Range Group::share_of(std::int64_t total, std::int64_t unit) const {
  const std::array weights{5, size == 4 ? 0 : 3, 7, 2};
  const auto start = [&](int of) {
    return total / unit * std::accumulate(weights.begin(), weights.begin() + of, 0) /
           std::accumulate(weights.begin(), weights.begin() + size, 0) * unit;
  };
  return {start(rank), start(rank + 1) - start(rank)};
}

Vector Group::whole(const Vector& own) const {
  const auto count = static_cast<int>(own.size());
  std::vector<int> counts(size);
  MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, comm);
  std::vector<int> starts(size);
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  Vector all(starts.back() + counts.back());
  MPI_Allgatherv(own.data(), count, MPI_C_DOUBLE_COMPLEX, all.data(), counts.data(), starts.data(),
                 MPI_C_DOUBLE_COMPLEX, comm);
  return all;
}

std::string Group::shared(std::string text) const {
  auto length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, 0, comm);
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, 0, comm);
  return text;
}

void on_groups(const std::function<void(const Group&)>& test, int least) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  ASSERT_EQ(ranks, 4) << "start it with mpirun -n 4";
  for (int size = least; size <= ranks; ++size) {
    SCOPED_TRACE(std::to_string(size) + " ranks");
    Group group{MPI_COMM_NULL, size - 1 - rank, size};
    MPI_Comm_split(MPI_COMM_WORLD, rank < size ? 0 : MPI_UNDEFINED, -rank, &group.comm);
    if (rank >= size) continue;
    test(group);
    MPI_Comm_free(&group.comm);
  }
}

}  // namespace support
