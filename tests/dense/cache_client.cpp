// Computes one expression on the device named, and says where its kernel came from.

#include <iostream>

#include <cusk/dense.hpp>

#include "dense/rehearsal.hpp"

int main(int argc, char** argv) try {
  const cusk::DeviceScope on(cusk::Device::parse(argc > 1 ? argv[1] : "cpu"));
  const support::Rehearsal rehearsal;
  if ((3 * cusk::ones<double>(1) + 1).item() != 4) std::cout << "wrong ";
  const cusk::KernelCacheStats stats = cusk::kernel_cache_stats();
  if (stats.compiled == 1) std::cout << "compiled\n";
  if (stats.read_from_disk == 1) std::cout << "read\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
