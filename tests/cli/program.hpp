#pragma once

#include <cstdlib>

#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace support {

struct Outcome {
  int status;
  std::string out;
  std::string errors;

  nlohmann::json json() const { return nlohmann::json::parse(out); }
};

class Program : public testing::Test {
 protected:
  Program() {
    folder.write("a.mtx",
                 "%%MatrixMarket matrix coordinate real symmetric\n3 3 5\n1 1 2\n2 1 -1\n2 2 2\n3 "
                 "2 -1\n3 3 2\n");
  }

  static std::string built(const char* program) {
    return '"' +
           (std::filesystem::read_symlink("/proc/self/exe").parent_path() / program).string() + '"';
  }

  Outcome shell(const std::string& command) const {
    const std::string line = "cd '" + folder.path().string() +
                             "' && export CUSK_DEVICE=" + to_string(::cusk::Device::current()) +
                             " && " + command + " >stdout 2>stderr";
    const int status = std::system(line.c_str());
    return {WEXITSTATUS(status), contents_of(folder / "stdout"), contents_of(folder / "stderr")};
  }

  Outcome cusk(const std::string& arguments) const {
    return shell(built("cusk") + " " + arguments);
  }

  ScratchFolder folder;
};

}  // namespace support
