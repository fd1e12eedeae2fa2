// Writes checkpoints, and a dot to standard output for each step that is safe:
//
//   checkpoint_writer FILE write|append|exit STEPS [N]
//
// With N it is killed just before its Nth change to any file.

#include <atomic>
#include <csignal>
#include <iostream>

#include <sys/syscall.h>
#include <unistd.h>

#include <cusk/io.hpp>

namespace {

using namespace cusk;

std::atomic<long> changes_left = 0;

template <class... Arguments>
long change(long call, Arguments... arguments) {
  if (--changes_left == 0) std::raise(SIGKILL);
  return syscall(call, arguments...);
}

void write_state(io::File& file, int step) {
  const auto u = full<double>({40, 1000}, step);
  file.set_attribute("/", "title", "Wärme");
  file.set_attribute("/", "step", step);
  file.append_async("plain", u);
  file.append("packed", u, {.gzip = 1});
  file.append("t", step);
  file.write_async("states/" + std::to_string(step), u);
}

void confirm() { std::cout << '.' << std::flush; }

void append_steps(const char* path, int steps) {
  io::File file(path, io::Mode::append);
  const int first = file.contains("t") ? file.attribute<int>("/", "step") + 1 : 0;
  for (int step = first; step < first + steps; ++step) {
    write_state(file, step);
    file.flush();
    confirm();
  }
  // Changes that free space in the file.
  for (int size = 9000; size < 9003; ++size) {
    file.set_attribute("t", "large", std::vector<int>(size, size));
  }
  if (file.contains("spare")) file.remove("spare");
  file.append("spare", ones<double>(9000));
  file.append("spare", ones<double>(9000));
  file.flush();
  file.resize("spare", 1);
  file.remove("spare");
  file.close();
}

[[noreturn]] void exit_with_writes_pending(const char* path, int steps) {
  io::File file(path, io::Mode::append);
  for (int step = 0; step < steps; ++step) write_state(file, step);
  std::exit(0);
}

}  // namespace

// These take the place of the C library's, for HDF5 too.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t pwrite(int file, const void* bytes, size_t count, off_t at) {
  return change(SYS_pwrite64, file, bytes, count, at);
}
ssize_t pwrite64(int file, const void* bytes, size_t count, off_t at) {
  return pwrite(file, bytes, count, at);
}
int ftruncate(int file, off_t size) noexcept {
  return static_cast<int>(change(SYS_ftruncate, file, size));
}
int ftruncate64(int file, off_t size) noexcept { return ftruncate(file, size); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int main(int argc, char** argv) try {
  if (argc < 4) return 2;
  const int steps = std::stoi(argv[3]);
  if (argc > 4) changes_left = std::stol(argv[4]);
  if (std::string_view(argv[2]) == "exit") exit_with_writes_pending(argv[1], steps);
  if (std::string_view(argv[2]) == "append") {
    append_steps(argv[1], steps);
    return 0;
  }
  for (int step = 0; step < steps; ++step) {
    io::File file(argv[1], io::Mode::write);
    write_state(file, step);
    file.close();
    confirm();
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
