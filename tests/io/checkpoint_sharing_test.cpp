// A file among other threads, forked children and a program that uses the HDF5 library itself.

#include <array>
#include <functional>
#include <future>

#include <hdf5.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/samples.hpp"

namespace {

using namespace cusk;
using namespace support;

// A child's exit ends here, after the handlers of cusk and HDF5 but before a sanitizer's, to which
// all that the parent's threads own would be a leak.
std::optional<int> status_of_this_child;
void end_child() noexcept {
  if (status_of_this_child) _exit(*status_of_this_child);
}
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): atexit throws nothing
[[maybe_unused]] const int ends_children = std::atexit(end_child);

// A child that does nothing until it is released, and then runs `last_words` and exits normally.
class Child {
 public:
  explicit Child(const std::function<void()>& last_words) {
    EXPECT_EQ(pipe(ends_.data()), 0);
    std::fflush(nullptr);
    process_ = fork();
    if (process_ != 0) return;
    alarm(60);
    char signal = 0;
    if (read(ends_[0], &signal, 1) == 1) last_words();
    std::exit(status_of_this_child.emplace(testing::Test::HasFailure() ? 1 : 0));
  }

  // Returns whether it has ended well.
  bool release() {
    int status = -1;
    EXPECT_EQ(write(ends_[1], "", 1), 1);
    waitpid(process_, &status, 0);
    for (const int end : ends_) close(end);
    return status == 0;
  }

 private:
  std::array<int, 2> ends_{};
  pid_t process_;
};

class Sharing : public testing::Test {
 protected:
  template <class Work>
  static void on_four_threads(const Work& work) {
    std::vector<std::future<void>> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread) {
      threads.push_back(std::async(std::launch::async, work, thread));
    }
    for (auto& thread : threads) thread.get();
  }

  ScratchFolder folder;
  fs::path path = folder / "a.h5";
};

TEST_F(Sharing, ThreadsThatSaveAndLoadTakeTurns) {
  for (const fs::path& file : {path, folder / "a.npz"}) {
    on_four_threads([&](int thread) {
      const std::string name = std::to_string(thread);
      for (int round = 0; round < 5; ++round) {
        io::save(file, counting(30'000, thread + round), {.name = name});
        EXPECT_TRUE(same_array(io::load(file, {.name = name}), counting(30'000, thread + round)));
      }
    });
    EXPECT_EQ(names_of(io::list(file)), (Names{"0", "1", "2", "3"}));
  }
  EXPECT_EQ(files_in(folder), 2);
}

TEST_F(Sharing, ArraysThatOutgrowTheirPlacesDoNotGrowTheFileWithoutBound) {
  constexpr std::int64_t size = 40'000;
  on_four_threads([&](int thread) {
    const std::string name = std::to_string(thread);
    for (int round = 0; round < 12; ++round) {
      io::save(path, counting(size + round, thread), {.name = name});
    }
  });
  EXPECT_LT(fs::file_size(path), 3.5 * 4 * size * sizeof(double));
  for (int thread = 0; thread < 4; ++thread) {
    EXPECT_TRUE(same_array(File(path).read(std::to_string(thread)), counting(size + 11, thread)));
  }
}

TEST_F(Sharing, LargeSavesKeepTheFileWithinThreeTimesItsContents) {
  constexpr std::int64_t size = 550'000;
  on_four_threads([&](int thread) {
    for (int round = 0; round < 6; ++round) {
      io::save(path, counting(size, thread + round), {.name = std::to_string(thread)});
      EXPECT_LT(fs::file_size(path), 3.2 * 4 * size * sizeof(double));
    }
  });
  EXPECT_EQ(names_of(io::list(path)), (Names{"0", "1", "2", "3"}));
  for (int thread = 0; thread < 4; ++thread) {
    EXPECT_TRUE(same_array(File(path).read(std::to_string(thread)), counting(size, thread + 5)));
  }
  EXPECT_EQ(files_in(folder), 1);
}

TEST_F(Sharing, AFileThatIsHeldInAnotherWayIsNeitherReplacedNorGrown) {
  constexpr std::int64_t size = 550'000;
  const auto save_some = [&](int first) {
    for (int round = 0; round < 4; ++round) {
      io::save(path, counting(size, first + round), {.name = "u"});
    }
    EXPECT_LT(fs::file_size(path), 1.3 * size * sizeof(double));
  };
  File file(path, Mode::append);
  save_some(0);
  file.write("t", 1.0);
  file.close();

  fs::create_hard_link(path, folder / "link.h5");
  save_some(4);
  const File linked(folder / "link.h5");
  EXPECT_TRUE(same_array(linked.read("u"), counting(size, 7)));
  EXPECT_EQ(linked.read("t").item(), 1);
}

TEST_F(Sharing, ThreadsThatAppendTakeTurns) {
  on_four_threads([&](int /*thread*/) {
    for (int round = 0; round < 5; ++round) {
      File file(path, Mode::append);
      file.append("count", file.contains("count") ? file.info("count").shape[0] : 0);
      file.close();
    }
  });
  EXPECT_TRUE(same_array(io::load(path), counting(20)));
}

TEST_F(Sharing, AnOpenFileDoesNotBlockItsOwnThreadOrAReader) {
  File file(path, Mode::append);
  file.append("t", 0.0);
  io::save(path, 5.0, {.name = "u"});
  file.append("t", 1.0);
  EXPECT_EQ(std::async(std::launch::async, [&] { return io::list(path).size(); }).get(), 2);
  file.close();
  EXPECT_TRUE(same_array(File(path).read("t"), counting(2)));

  const File reader(path);
  EXPECT_ERROR(io::FileError, "another mode", File(path, Mode::append));
}

TEST_F(Sharing, AForkedChildLeavesItsParentsFileAlone) {
  if (Device::current().is_cuda()) GTEST_SKIP() << "CUDA does not survive a fork";
  for (const Mode mode : {Mode::append, Mode::write}) {
    for (const int steps_before_its_exit : {10, 20}) {
      fs::remove(path);
      std::optional<File> file(std::in_place, path, mode);
      const auto append_steps = [&](int first, int last) {
        for (int step = first; step < last; ++step) file->append_async("t", 1.0 * step);
      };
      append_steps(0, 5);
      Child exits([] {});
      Child returns([&] {
        EXPECT_ERROR(ValueError, "forked child", file->flush());
        file.reset();
      });
      const auto release_both = [&] {
        EXPECT_TRUE(exits.release());
        EXPECT_TRUE(returns.release());
      };
      append_steps(5, 10);
      file->flush();
      if (steps_before_its_exit == 10) release_both();
      append_steps(10, 20);
      file->close();
      // The children hold no lock.
      File(path, Mode::append).close();
      if (steps_before_its_exit == 20) release_both();
      EXPECT_TRUE(same_array(io::load(path), counting(20)));
    }
  }
}

TEST_F(Sharing, AForkedChildMayOpenTheFileAnew) {
  if (Device::current().is_cuda()) GTEST_SKIP() << "CUDA does not survive a fork";
  File file(path, Mode::append);
  Child child([&] { File(path, Mode::append).create_group("parent/child"); });
  file.write("parent/u", 1.0);
  file.close();
  EXPECT_TRUE(child.release());
  EXPECT_EQ(names_of(io::list(path)), (Names{"parent", "parent/child", "parent/u"}));
}

TEST_F(Sharing, TheProgramMayCloseTheLibraryAndUseOtherDrivers) {
  File appending(path, Mode::append);
  appending.write("u", 1.0);
  File writing(folder / "new.h5", Mode::write);
  ASSERT_GE(H5close(), 0);

  // These get the identifiers that cusk's driver and files had.
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_core(access, 4096, false);
  const hid_t theirs = H5Fcreate("in memory", H5F_ACC_TRUNC, H5P_DEFAULT, access);
  EXPECT_ERROR(ValueError, "H5close", appending.write("v", 2.0));
  appending.close();
  EXPECT_ERROR(io::FileError, "library has closed it", writing.close());

  io::save(path, counting(3), {.name = "v"});
  EXPECT_EQ(File(path).read("u").item(), 1);
  EXPECT_TRUE(same_array(File(path).read("v"), counting(3)));
  EXPECT_EQ(files_in(folder), 1);
  EXPECT_GE(H5Fclose(theirs), 0);
  H5Pclose(access);
}

TEST_F(Sharing, ClosingTheLibraryCommitsNoStepThatIsStillPending) {
  hbool_t is_safe = false;
  H5is_library_threadsafe(&is_safe);
  if (!is_safe) GTEST_SKIP() << "this needs a thread-safe build of HDF5";
  const auto u = counting(1'000'000, 1);
  File file(path, Mode::append);
  file.append("u", u);
  file.flush();
  for (int step = 0; step < 8; ++step) file.append_async("u", u);
  ASSERT_GE(H5close(), 0);
  std::int64_t steps = 9;
  try {
    file.close();
  } catch (const Error&) {
    steps = 1;
  }
  EXPECT_TRUE(same_array(io::load(path), u.broadcast_to({steps, u.size()})));
}

}  // namespace
