#pragma once

// What a C program would have in hand.

#include <cusk/c.h>

#include "support/matrices.hpp"

namespace support {

template <class T>
inline constexpr cusk_type code_of = std::is_integral_v<T>
                                         ? (sizeof(T) == 4 ? CUSK_INT32 : CUSK_INT64)
                                     : cusk::detail::is_complex<T>
                                         ? (sizeof(T) == 8 ? CUSK_COMPLEX64 : CUSK_COMPLEX128)
                                         : (sizeof(T) == 4 ? CUSK_FLOAT32 : CUSK_FLOAT64);

template <class T>
cusk_array described(const std::vector<T>& values) {
  return cusk_host_array(values.data(), std::ssize(values), code_of<T>);
}

/// A device array on a GPU.
template <class T>
cusk_array described(const cusk::Array<T>& array) {
  const auto describe = array.device().is_cuda() ? cusk_device_array : cusk_host_array;
  return describe(array.data(), array.size(), code_of<std::remove_const_t<T>>);
}

inline testing::AssertionResult succeeds(cusk_status status) {
  if (status == CUSK_SUCCESS) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << status << ": " << cusk_last_error();
}

inline testing::AssertionResult fails(cusk_status status, cusk_status expected,
                                      std::string_view cause) {
  if (status == expected) return contains(cusk_last_error(), cause);
  return testing::AssertionFailure() << "status " << status << ": " << cusk_last_error();
}

/// Destroys its handle, unless the test has.
template <class Handle, cusk_status (*destroy)(Handle)>
struct Owned {
  Owned() = default;
  Owned(Owned&& other) noexcept : handle(std::exchange(other.handle, nullptr)) {}
  ~Owned() {
    if (handle != nullptr) destroy(handle);
  }
  operator Handle() const { return handle; }

  Handle handle = nullptr;
};
using OwnedMatrix = Owned<cusk_matrix, cusk_matrix_destroy>;
using OwnedSolver = Owned<cusk_solver, cusk_solver_destroy>;

/// On a GPU, `a` must outlive it.
template <class T, class Index>
OwnedMatrix matrix_of(const cusk::sparse::Csr<T, Index>& a) {
  OwnedMatrix matrix;
  EXPECT_TRUE(
      succeeds(cusk_matrix_create_csr(&matrix.handle, a.shape(0), a.shape(1), described(a.indptr()),
                                      described(a.indices()), described(a.data()), 0)));
  return matrix;
}

inline OwnedSolver solver_of(cusk_matrix matrix) {
  OwnedSolver solver;
  EXPECT_TRUE(succeeds(cusk_solver_create(&solver.handle, matrix)));
  return solver;
}

inline const cusk_report& report_of(cusk_solver solver) {
  const cusk_report* report = nullptr;
  if (cusk_solver_get_report(solver, &report) != CUSK_SUCCESS) throw cusk::Error(cusk_last_error());
  return *report;
}

}  // namespace support

#define EXPECT_OK(...) EXPECT_TRUE(support::succeeds(__VA_ARGS__))
#define ASSERT_OK(...) ASSERT_TRUE(support::succeeds(__VA_ARGS__))
#define EXPECT_STATUS(expected, cause, ...) \
  EXPECT_TRUE(support::fails(__VA_ARGS__, expected, cause))
