#pragma once

#include <cstdio>
#include <functional>

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

namespace support {

/// Runs `checks` in a forked child. The test fails if they fail there, or if the child hangs.
inline void in_child(const std::function<void()>& checks) {
  ASSERT_EQ(std::fflush(nullptr), 0);
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(120);
    EXPECT_NO_THROW(checks());
    _exit(std::fflush(nullptr) != 0 || testing::Test::HasFailure() ? 1 : 0);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0) << "the child " << (WIFSIGNALED(status) ? "hung or crashed" : "failed");
}

}  // namespace support
