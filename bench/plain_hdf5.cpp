#include "plain_hdf5.hpp"

#include <stdexcept>

#include <cuda_runtime_api.h>
#include <hdf5.h>

namespace bench {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("the HDF5 baseline failed");
}

struct Id {
  Id(hid_t id) : value(id) { require(id >= 0); }
  ~Id() { H5Idec_ref(value); }
  Id(const Id&) = delete;
  Id& operator=(const Id&) = delete;
  operator hid_t() const { return value; }

  hid_t value;
};

}  // namespace

void PlainHdf5::read(const std::filesystem::path& path, const char* name, double* on_gpu) {
  const Id file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  const Id dataset = H5Dopen2(file, name, H5P_DEFAULT);
  require(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, host_.data()) >= 0);
  require(cudaMemcpy(on_gpu, host_.data(), host_.size(), cudaMemcpyHostToDevice) == cudaSuccess);
}

void PlainHdf5::write_like(const std::filesystem::path& model, const char* name,
                           const std::filesystem::path& path, const double* on_gpu) {
  const Id model_file = H5Fopen(model.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  const Id original = H5Dopen2(model_file, name, H5P_DEFAULT);
  const Id file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const Id dataset = H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, Id(H5Dget_space(original)),
                                H5P_DEFAULT, Id(H5Dget_create_plist(original)), H5P_DEFAULT);
  require(cudaMemcpy(host_.data(), on_gpu, host_.size(), cudaMemcpyDeviceToHost) == cudaSuccess);
  require(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, host_.data()) >= 0);
}

}  // namespace bench
