// Writes checkpoints, and a dot to standard output for each step that is safe:
//
//   checkpoint_writer FILE write|append|overwrite|save|exit STEPS
//
// `overwrite` and `save` go on from the step in an existing file.

#include <cstdlib>
#include <iostream>
#include <map>

#include <cusk/io.hpp>

namespace {

using namespace cusk;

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

void write_steps(const char* path, int steps) {
  for (int step = 0; step < steps; ++step) {
    io::File file(path, io::Mode::write);
    write_state(file, step);
    file.close();
    confirm();
  }
}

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

// Every element of every dataset gets the step's number.
void overwrite_steps(const char* path, int steps) {
  io::File file(path, io::Mode::append);
  const int first = file.attribute<int>("/", "step") + 1;
  for (int step = first; step < first + steps; ++step) {
    for (const io::Entry& entry : file.list()) {
      // Each covers some chunks whole, and one in part.
      file.write_part(entry.name, {slice(0, 25)}, step);
      file.write_part(entry.name, {slice(25, none)}, step);
    }
    file.set_attribute("/", "step", step);
    file.flush();
    confirm();
  }
  file.close();
}

void save_steps(const char* path, int steps) {
  const int first = io::load<int>(path, {.name = "step"}).item() + 1;
  const Shape shape = io::info(path, "u").shape;
  for (int step = first; step < first + steps; ++step) {
    io::save_all(path, {{"u", full<double>(shape, step)}, {"step", step}}, {.name = "/"});
    confirm();
  }
}

[[noreturn]] void exit_with_writes_pending(const char* path, int steps) {
  io::File file(path, io::Mode::append);
  for (int step = 0; step < steps; ++step) write_state(file, step);
  std::exit(0);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) return 2;
  const int steps = std::stoi(argv[3]);
  const std::map<std::string, void (*)(const char*, int)> modes{{"write", write_steps},
                                                                {"append", append_steps},
                                                                {"overwrite", overwrite_steps},
                                                                {"save", save_steps},
                                                                {"exit", exit_with_writes_pending}};
  modes.at(argv[2])(argv[1], steps);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
