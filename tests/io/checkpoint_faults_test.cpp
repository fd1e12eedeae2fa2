// A checkpoint that was flushed survives kills and the faults of a file system.

#include <functional>
#include <map>
#include <set>
#include <sstream>

#include "io/checkpoint_test.hpp"

namespace {

using namespace cusk;
using namespace support;

class Interrupted : public WriterTest {
 protected:
  void create_for_overwriting(std::int64_t columns = 1000) const {
    File file(path, Mode::write);
    const auto u = zeros<double>({40, 1000});
    file.write("contiguous", zeros<double>({40, columns}));
    file.write("chunked", u, {.chunks = Shape(10, 1000)});
    file.write("packed", u, {.chunks = Shape(10, 1000), .gzip = 1});
    file.set_attribute("/", "step", 0);
    file.close();
  }

  void create_for_saving(std::int64_t columns = 1000, std::int64_t other_columns = 1) {
    saved_shape_ = {40, columns};
    other_ = counting({40, other_columns});
    io::save_all(path, {{"u", zeros<double>(saved_shape_)}, {"step", 0}, {"other", other_}});
  }

  // Each of these checks that all of the file is of one step, and returns that.
  int overwritten_step() const {
    const File file(path);
    const int step = file.attribute<int>("/", "step");
    for (const char* name : {"contiguous", "chunked", "packed"}) {
      EXPECT_TRUE(same_array(file.read(name), full<double>(file.info(name).shape, step))) << name;
    }
    return step;
  }
  int saved_step() const {
    const io::Bundle all = io::load_all(path);
    const int step = all.array<int>("step").item();
    EXPECT_TRUE(same_array(all.array("u"), full<double>(saved_shape_, step)));
    EXPECT_TRUE(same_array(all.array("other"), other_));
    EXPECT_EQ(all.names(), (Names{"other", "step", "u"}));
    return step;
  }

  // Runs the writer with those arguments, and returns whether it got through.
  using Run = std::function<bool(const std::string& arguments, int opportunity)>;

  // Interrupts one step at its first opportunity, then at its second, and so on.
  void interrupt(const Run& run, const std::string& mode, const std::function<int()>& step_in_file,
                 int least_opportunities = 4) {
    const std::string bytes = contents_of(path);
    const int before = step_in_file();
    int opportunity = 1;
    for (; !run(mode + " 1", opportunity); ++opportunity) {
      SCOPED_TRACE(mode + " " + std::to_string(opportunity));
      const int step = step_in_file();
      ASSERT_GE(step, before + confirmed_steps());
      ASSERT_TRUE(run_writer(mode + " 1"));
      ASSERT_EQ(step_in_file(), step + 1);
      folder.write("a.h5", bytes);
    }
    EXPECT_EQ(step_in_file(), before + 1);
    EXPECT_GT(opportunity, least_opportunities);
  }

  void interrupt_every_mode(const Run& run) {
    ASSERT_TRUE(run_writer("append 1"));
    interrupt(run, "append", [&] { return whole_steps(); });
    create_for_overwriting();
    interrupt(run, "overwrite", [&] { return overwritten_step(); });
    create_for_saving();
    interrupt(run, "save", [&] { return saved_step(); });
  }

  // Returns whether the writer ended before the fault could strike.
  bool escapes(const std::string& arguments, const std::string& fault) const {
    run_writer(arguments, fault);
    return !contains(contents_of(folder / "errors"), "fault");
  }

  struct Totals {
    double bytes = 0;
    int syncs = 0;
  };
  Totals totals_of(const std::string& arguments) const {
    EXPECT_TRUE(run_writer(arguments, "PRINTS_TOTALS=1"));
    Totals totals;
    EXPECT_TRUE(std::istringstream(contents_of(folder / "errors")) >> totals.bytes >> totals.syncs);
    return totals;
  }

  // With 40 rows, just enough for a save to avoid the journal.
  static constexpr std::int64_t many_columns = 14'000;
  static constexpr double many_bytes = 40.0 * many_columns * sizeof(double);

 private:
  Shape saved_shape_;
  Array<double> other_ = zeros<double>(0);
};

TEST_F(Interrupted, AKilledWriterLeavesAWholeFile) {
  for (int trial = 0; trial < 25; ++trial) {
    const int confirmed = confirmed_before_a_kill("write");
    const File file(path);
    const int step = file.attribute<int>("/", "step");
    EXPECT_GE(step + 1, confirmed);
    expect_step(file, 0, step);
  }
}

TEST_F(Interrupted, AKilledAppenderKeepsWhatItFlushed) {
  for (int trial = 0; trial < 25; ++trial) {
    fs::remove(path);
    const int confirmed = confirmed_before_a_kill("append");
    const File file(path);
    for (int step = 0; step < confirmed; ++step) expect_step(file, step, step);
  }
}

TEST_F(Interrupted, AKilledOverwriteLeavesTheValuesOfOneFlush) {
  create_for_overwriting();
  for (int trial = 0, step = 0; trial < 25; ++trial) {
    const int least = step + confirmed_before_a_kill("overwrite");
    step = overwritten_step();
    EXPECT_GE(step, least);
  }
}

TEST_F(Interrupted, AnOverwriteThatIsTooLargeForMemoryIsAllOrNothingToo) {
  create_for_overwriting(60'000);
  std::set<int> steps;
  for (int change = 1; !run_writer("overwrite 1", "KILLED_AT_CHANGE=" + std::to_string(change));
       change += 9) {
    steps.insert(overwritten_step());
    create_for_overwriting(60'000);
  }
  EXPECT_EQ(steps, (std::set{0, 1}));
  EXPECT_EQ(overwritten_step(), 1);
}

TEST_F(Interrupted, AKillBeforeAnyOneWriteLeavesWholeStepsThatCanBeContinued) {
  interrupt_every_mode([&](const std::string& arguments, int change) {
    return run_writer(arguments, "KILLED_AT_CHANGE=" + std::to_string(change));
  });
}

TEST_F(Interrupted, SoDoesAnyOneSyncThatFailsAndDropsItsPages) {
  interrupt_every_mode([&](const std::string& arguments, int sync) {
    return run_writer(arguments, "FAILING_SYNC=" + std::to_string(sync));
  });
}

TEST_F(Interrupted, SoDoesAnyOneWriteThatFails) {
  interrupt_every_mode([&](const std::string& arguments, int write) {
    // The writer goes on without a journal that has no room, so its success proves no end.
    return escapes(arguments, "FAILING_WRITE=" + std::to_string(write));
  });
}

// Beside little else it goes into a new file, and beside as much again to the file's end.
TEST_F(Interrupted, ALargeSaveOverANameIsAllOrNothing) {
  for (const std::int64_t other_columns : {many_columns / 10, many_columns}) {
    for (const std::string fault : {"KILLED_AT_CHANGE=", "FAILING_SYNC=", "FAILING_WRITE="}) {
      SCOPED_TRACE(fault + " beside " + std::to_string(other_columns));
      const auto run = [&](const std::string& arguments, int call) {
        const std::string setting = fault + std::to_string(call);
        return fault.starts_with("KILLED") ? run_writer(arguments, setting)
                                           : escapes(arguments, setting);
      };
      create_for_saving(many_columns, other_columns);
      interrupt(
          run, "save", [&] { return saved_step(); }, 2);
    }
  }
}

TEST_F(Interrupted, ALargeSaveOverANameIsWrittenOnce) {
  for (const std::int64_t other_columns : {std::int64_t{1}, 3 * many_columns}) {
    create_for_saving(many_columns, other_columns);
    EXPECT_NEAR(totals_of("save 1").bytes / many_bytes, 1, 0.02) << other_columns;
    EXPECT_EQ(saved_step(), 1);
  }
  // In the long run, the copies that close the gaps count too.
  EXPECT_LT(totals_of("save 12").bytes / many_bytes, 12 * 5.0 / 3);
  EXPECT_EQ(saved_step(), 13);
}

TEST_F(Interrupted, AnOverwriteThatWaitsInMemoryIsWrittenTwice) {
  create_for_overwriting(many_columns);
  const Totals one = totals_of("overwrite 1");
  const Totals two = totals_of("overwrite 2");
  // The other two datasets add less than a tenth.
  EXPECT_NEAR((two.bytes - one.bytes) / many_bytes, 2.1, 0.1);
  EXPECT_LE(two.syncs - one.syncs, 5);
}

TEST_F(Interrupted, ASaveWhoseNewFileFailsGoesIntoTheOldOne) {
  create_for_saving(many_columns);
  ASSERT_TRUE(run_writer("save 1", "FAILING_WRITE=1"));
  EXPECT_TRUE(contains(contents_of(folder / "errors"), "fault"));
  EXPECT_EQ(saved_step(), 1);
}

TEST_F(Interrupted, AFailedSyncDoesNotReplaceAFile) {
  ASSERT_TRUE(run_writer("write 2"));
  EXPECT_FALSE(run_writer("write 1", "FAILING_SYNC=1"));
  EXPECT_TRUE(contains(contents_of(folder / "errors"), "Input/output error"));
  expect_step(File(path), 0, 1);
}

TEST_F(Interrupted, FileSystemsNeedNeitherLocksNorAllocation) {
  constexpr int kernels_not_supported = 524;
  for (const int code : {ENOLCK, ENOSYS, EOPNOTSUPP, kernels_not_supported}) {
    SCOPED_TRACE(code);
    const std::string faults = "FLOCK_FAILS_WITH=" + std::to_string(code) +
                               " FALLOCATE_FAILS_WITH=" + std::to_string(code);
    ASSERT_TRUE(run_writer("write 1", faults));
    ASSERT_TRUE(run_writer("append 2", faults));
    EXPECT_EQ(whole_steps(), 3);
  }
}

TEST_F(Interrupted, AppendersTakeTurnsWithOrWithoutLocks) {
  for (const char* faults : {"", "FLOCK_FAILS_WITH=37", "HDF5_USE_FILE_LOCKING=FALSE"}) {
    SCOPED_TRACE(faults);
    fs::remove(path);
    const std::string four = with(faults) + "for each in 1 2 3 4; do (" + writer("append 3") +
                             ") >/dev/null & done; wait";
    ASSERT_EQ(std::system(four.c_str()), 0);
    EXPECT_EQ(whole_steps(), 12);
    EXPECT_EQ(files_in(folder), 1);
  }
}

TEST_F(Interrupted, WithoutLocksAKilledWriterKeepsNobodyOut) {
  const std::string no_locks = "FLOCK_FAILS_WITH=37";
  create_for_saving();
  const std::vector leases{folder / ".a.h5.cusk-turn", folder / ".a.h5.cusk-open"};
  for (const bool is_on_another_machine : {false, true}) {
    ASSERT_FALSE(run_writer("save 1", no_locks + " KILLED_AT_CHANGE=2"));
    for (const fs::path& lease : leases) {
      ASSERT_TRUE(fs::exists(lease));
      if (!is_on_another_machine) continue;
      folder.write(lease.filename().string(), "elsewhere 1\n");
      fs::last_write_time(lease, fs::last_write_time(lease) - std::chrono::minutes(1));
    }
    ASSERT_TRUE(run_writer("save 1", no_locks));
    for (const fs::path& lease : leases) EXPECT_FALSE(fs::exists(lease));
  }
  EXPECT_EQ(saved_step(), 2);
}

TEST_F(Interrupted, AnOverwriteThatThrowsHalfDoneIsNeverCommitted) {
  io::save(path, zeros<double>(2'000'000));
  File file(path, Mode::append);
  {
    const io::ProgressScope scope([](double done) {
      if (done > 0.4) throw ValueError("enough");
    });
    EXPECT_ERROR(ValueError, "enough", file.write_part("data", {}, 1.0));
  }
  EXPECT_ERROR(io::FileError, "at its last flush", file.write("more", 1.0));
  EXPECT_ERROR(io::FileError, "enough", file.close());
  EXPECT_TRUE(same_array(io::load(path), zeros<double>(2'000'000)));
}

TEST_F(Interrupted, AReplacementThatDoesNotFitLeavesTheFileAsItWas) {
  io::save_all(path, {{"u", counting(400'000)}, {"other", 7}});
  const std::string before = contents_of(path);
  const FullDisk disk(6'000'000);
  // There is no room for the first, and for the second none for its journal.
  for (const std::int64_t size : {800'000, 450'000}) {
    EXPECT_ERROR(io::FileError, "too large", io::save(path, ones<double>(size), {.name = "u"}));
    EXPECT_TRUE(contents_of(path) == before);
  }
}

// Reads must see the writes that wait for a flush, and a kill must lose just those.
TEST_F(Interrupted, RandomChangesMatchAModelBeforeAndAfterEachFlush) {
  using Model = std::map<std::string, Array<double>>;
  const auto expect_holds = [](const File& file, const Model& model) {
    ASSERT_EQ(file.list().size(), model.size());
    for (const auto& [name, values] : model) EXPECT_TRUE(same_array(file.read(name), values));
  };
  const std::vector<io::WriteOptions> layouts{
      {}, {.chunks = Shape(700)}, {.chunks = Shape(5000), .gzip = 1}};
  Model model;
  Model flushed;
  File file(path, Mode::append);
  for (int change = 0; change < 300 && !HasFailure(); ++change) {
    const std::string name = std::to_string(random.integer(0, 4));
    const bool removes = model.contains(name) && random.integer(0, 4) == 0;
    if (removes) {
      file.remove(name);
      model.erase(name);
    } else if (!model.contains(name)) {
      const std::int64_t large = random.integer(0, 1) * 90'000;
      model[name] = zeros<double>(large + random.integer(1, 3000));
      file.create(name, model[name].shape(), layouts.at(random.integer(0, 2)));
    } else {
      const std::int64_t first = random.integer(0, model[name].size() - 1);
      const std::int64_t last = first + random.integer(1, 20'000);
      const Slice part = slice(first, last, random.integer(1, 2));
      model[name](part).assign(counting(model[name](part).shape(), change));
      file.write_part(name, {part}, model[name](part));
    }
    if (removes || random.integer(0, 5) == 0) {
      file.flush();
      flushed.clear();
      for (const auto& [each, values] : model) flushed[each] = values.copy();
    }
    expect_holds(file, model);
    expect_holds(File(folder.write("killed.h5", contents_of(path))), flushed);
  }
}

}  // namespace
