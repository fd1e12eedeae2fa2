#include "io/checkpoint_test.hpp"

namespace {

using namespace cusk;
using namespace support;

class Checkpoint : public WriterTest {
 protected:
  Checkpoint() {
    io::save(path, 1.0, {.name = "old"});
    before_ = contents_of(path);
  }

  void expect_untouched() const {
    EXPECT_TRUE(contents_of(path) == before_);
    EXPECT_EQ(files_in(folder), 1);
  }

 private:
  std::string before_;
};

TEST_F(Checkpoint, OnlyCloseCommits) {
  File file(path, Mode::write);
  file.write_async("new", counting(1'000'000));
  EXPECT_FALSE(File(path).contains("new"));
  file.close();
  file.close();
  EXPECT_TRUE(same_array(io::load(path), counting(1'000'000)));
  EXPECT_EQ(files_in(folder), 1);
}

TEST_F(Checkpoint, AnExceptionLeavesTheOldFile) {
  const auto fail = [&] {
    File file(path, Mode::write);
    file.write_async("new", counting(1'000'000));
    file.flush();
    throw ValueError("diverged");
  };
  EXPECT_ERROR(ValueError, "diverged", fail());
  expect_untouched();
}

TEST_F(Checkpoint, AForgottenCloseWarnsAndKeepsBothFiles) {
  testing::internal::CaptureStderr();
  File(path, Mode::write).write_async("new", 2.0);
  const std::string warning = testing::internal::GetCapturedStderr();
  ASSERT_TRUE(contains(warning, "close() was not called"));
  const std::size_t start = warning.rfind(' ') + 1;
  const fs::path kept = warning.substr(start, warning.size() - start - 1);
  EXPECT_EQ(File(kept).read("new").item(), 2);
  fs::remove(kept);
  expect_untouched();
}

TEST_F(Checkpoint, AFullDiskLeavesTheOldFile) {
  Random noise;
  const auto u = to_device<double>(noise.vector(400'000));
  for (const int gzip : {0, 1}) {
    for (const rlim_t room : {100, 100'000, 2'000'000}) {
      const FullDisk disk(room);
      const auto checkpoint = [&] {
        File file(path, Mode::write);
        file.write_async("u", u, {.gzip = gzip});
        file.close();
      };
      EXPECT_ERROR(FileError, "too large", checkpoint());
    }
    expect_untouched();
  }
}

TEST_F(Checkpoint, AFailedWriteReachesItsHandleAndBarsTheCommit) {
  File file(path, Mode::write);
  {
    const FullDisk disk(1'000'000);
    const io::PendingWrite write = file.write_async("u", counting(400'000));
    EXPECT_ERROR(FileError, "too large", write.wait());
    EXPECT_TRUE(write.done());
  }
  EXPECT_ERROR(FileError, "is left as it was", file.close());
  expect_untouched();
}

TEST_F(Checkpoint, AppendingGoesOnOnceTheDiskHasRoomAgain) {
  const Array<double> steps = counting({2, 400'000});
  File file(path, Mode::append);
  file.append("u", steps(0));
  {
    const FullDisk disk(5'000'000);
    EXPECT_ERROR(FileError, "too large", file.append("u", steps(0)));
    EXPECT_ERROR(FileError, "too large", file.append_async("u", steps(0)).wait());
    EXPECT_ERROR(FileError, "too large", file.write("v", steps));
    file.flush();
  }
  {
    const FullDisk disk(fs::file_size(path));
    EXPECT_ERROR(FileError, "too large", file.write("v", 1.0));
    file.flush();
  }
  file.append("u", steps(1));
  file.close();
  EXPECT_EQ(names_of(io::list(path)), (Names{"old", "u"}));
  EXPECT_TRUE(same_array(File(path).read("u"), steps));
}

TEST_F(Checkpoint, TheSimulationMayChangeItsDataAtOnce) {
  File file(path, Mode::write);
  const auto u = empty<double>(300'000);
  auto a = to_device<double>(tridiagonal(1000));
  std::vector<io::PendingWrite> writes{file.write_async("A", a)};
  a.data().assign(0);
  for (int step = 0; step < 20; ++step) {
    u.assign(step);
    writes.push_back(file.append_async("u", u));
  }
  u.assign(-1);
  file.close();
  EXPECT_TRUE(std::ranges::all_of(writes, &io::PendingWrite::done));
  EXPECT_TRUE(same_array(File(path).read("u"), counting({20, 1}).broadcast_to({20, 300'000})));
  EXPECT_TRUE(same_matrix(to_reference(File(path).read_csr("A")), tridiagonal(1000)));
}

TEST_F(Checkpoint, ASnapshotGoesThroughTheHostIfTheGpuIsFull) {
  if (Device::current().is_cpu()) GTEST_SKIP() << "this needs a GPU";
  File file(path, Mode::write);
  const Array<double> u = counting({1000, 3000});
  const auto view_of = [](const Array<double>& a) {
    return a(slice(-2, 0, -1), slice(1, -1)).transpose();
  };
  set_memory_limit(Device::current(), memory_stats().bytes_in_use + u.nbytes() / 2);
  EXPECT_THROW(u.copy(), OutOfMemoryError);
  EXPECT_NO_THROW(file.write_async("u", u));
  EXPECT_NO_THROW(file.write_async("view", view_of(u)));
  u.assign(0);
  set_memory_limit(Device::current(), std::nullopt);
  file.close();
  EXPECT_TRUE(same_array(File(path).read("u"), counting({1000, 3000})));
  EXPECT_TRUE(same_array(File(path).read("view"), view_of(counting({1000, 3000}))));
}

TEST_F(Checkpoint, ExitWaitsForPendingWrites) {
  ASSERT_EQ(std::system(writer("exit 40").c_str()), 0);
  expect_step(File(path), 39, 39);
}

TEST_F(Checkpoint, StepsThatWereNeverFlushedDoNotComeBack) {
  File file(path, Mode::append);
  file.append("t", 1.0);
  file.flush();
  file.append("t", 9.0);
  // What a kill would leave.
  File killed(folder.write("killed.h5", contents_of(path)), Mode::append);
  killed.resize("t", 3);
  EXPECT_TRUE(same_array(killed.read("t"), asarray({1., 0., 0.})));
}

TEST_F(Checkpoint, AppendingToAReplacedFileIsAnError) {
  File file(path, Mode::append);
  io::save(path, 2.0);
  file.append("t", 1.0);
  EXPECT_ERROR(FileError, "removed or replaced", file.close());
}

}  // namespace
