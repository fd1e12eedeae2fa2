// Runs a test program on one device: NAME_test [cpu|cuda] [GoogleTest's flags].

#include <cstdlib>
#include <iostream>
#include <string_view>

#include <gtest/gtest.h>

#include <cusk/core.hpp>

int main(int argc, char** argv) try {
  constexpr int skipped = 77;
  testing::InitGoogleTest(&argc, argv);
  const std::string_view device = argc > 1 ? argv[1] : "cpu";
  if (device.starts_with("cuda") && cusk::gpu_count() == 0) {
    const char* setting = std::getenv("CUSK_REQUIRE_GPU");
    const bool required = setting != nullptr && std::string_view(setting) == "1";
    std::cout << (required ? "FAILED" : "SKIPPED") << ": no GPU: " << cusk::why_no_gpu() << '\n';
    return required ? EXIT_FAILURE : skipped;
  }
  const cusk::DeviceScope on(cusk::Device::parse(device));
  if (RUN_ALL_TESTS() != 0) return EXIT_FAILURE;
  const auto& tests = *testing::UnitTest::GetInstance();
  return tests.successful_test_count() == 0 && tests.skipped_test_count() > 0 ? skipped
                                                                              : EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
