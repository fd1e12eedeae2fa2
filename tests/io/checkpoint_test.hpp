#pragma once

#include <array>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

#include "io/samples.hpp"

namespace support {

/// For tests that run checkpoint_writer on a file.
class WriterTest : public testing::Test {
 protected:
  static std::string built(const char* name) {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
  }

  // A GPU would only slow each start down.
  std::string writer(const std::string& arguments) const {
    return "CUSK_DEVICE=cpu exec '" + built("checkpoint_writer") + "' '" + path.string() + "' " +
           arguments;
  }

  /// The start of a command. `faults` are settings for faulty_file_system.cpp.
  static std::string with(const std::string& faults) {
    return "export " + faults + " ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD='" +
           built("libfaulty_file_system.so") + "'; ";
  }

  /// Returns whether it succeeded.
  bool run_writer(const std::string& arguments, const std::string& faults = "") const {
    const std::string output =
        " >'" + (folder / "dots").string() + "' 2>'" + (folder / "errors").string() + "'";
    return std::system((with(faults) + writer(arguments) + output).c_str()) == 0;
  }

  /// The steps that the last such run confirmed.
  int confirmed_steps() const { return static_cast<int>(contents_of(folder / "dots").size()); }

  // Kills a writer at a random moment after its first step, and counts the steps that it confirmed.
  int confirmed_before_a_kill(const std::string& mode) {
    std::FILE* output = popen(("echo $$ && " + writer(mode + " 99999")).c_str(), "r");
    std::array<char, 32> process{};
    EXPECT_NE(std::fgets(process.data(), process.size(), output), nullptr);
    int steps = std::fgetc(output) == '.' ? 1 : 0;
    std::this_thread::sleep_for(std::chrono::microseconds(random.integer(0, 30'000)));
    kill(std::stoi(process.data()), SIGKILL);
    while (std::fgetc(output) == '.') ++steps;
    EXPECT_TRUE(WIFSIGNALED(pclose(output)));
    return steps;
  }

  static void expect_step(const cusk::io::File& file, int row, int step) {
    const auto u = cusk::full<double>({40, 1000}, step);
    EXPECT_TRUE(same_array(file.read("plain", {row}), u));
    EXPECT_TRUE(same_array(file.read("packed", {row}), u));
    EXPECT_TRUE(same_array(file.read("states/" + std::to_string(step)), u));
    EXPECT_EQ(file.read("t", {row}).item(), step);
  }

  /// The steps of the mode `append`, each of which is checked.
  int whole_steps() const {
    const cusk::io::File file(path);
    const int steps = file.attribute<int>("/", "step") + 1;
    for (const char* name : {"plain", "packed", "t"}) EXPECT_EQ(file.info(name).shape[0], steps);
    for (int step = 0; step < steps; ++step) expect_step(file, step, step);
    const auto large = file.attribute<std::vector<int>>("t", "large");
    EXPECT_EQ(large, std::vector<int>(large.size(), static_cast<int>(large.size())));
    return steps;
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "a.h5";
  Random random;
};

}  // namespace support
