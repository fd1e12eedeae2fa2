#include <cusk/internal/cuda_built.hpp>

#include "factor/routines.hpp"

namespace cusk::detail::factor {

template <class T>
std::unique_ptr<Vendor<T>> vendor(Device device) {
  if constexpr (cuda_built) {
    if (device.is_cuda()) return cusolver<T>(device);
  }
  return lapack<T>();
}

#define CUSK_INSTANTIATE(T) template std::unique_ptr<Vendor<T>> vendor(Device);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
