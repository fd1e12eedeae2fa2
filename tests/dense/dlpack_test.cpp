#include <cusk/dense/dlpack.hpp>

#include "dense/samples.hpp"

namespace {

using namespace cusk;
using namespace support;

TEST(DLPack, AnExportDescribesAndKeepsItsView) {
  const std::size_t before = memory_stats().bytes_in_use;
  auto view = arange<float>(12).reshape({3, 4})(slice(none, none, -1), slice(1, 3));
  const float* address = view.data();
  DLManagedTensor* managed = to_dlpack(view);
  view.reset();
  const DLTensor& tensor = managed->dl_tensor;
  EXPECT_EQ(tensor.data, address);
  EXPECT_EQ(tensor.device.device_type, Device::current().is_cpu() ? kDLCPU : kDLCUDA);
  EXPECT_TRUE(tensor.dtype.code == kDLFloat && tensor.dtype.bits == 32 && tensor.dtype.lanes == 1);
  EXPECT_EQ(Integers(tensor.shape, tensor.shape + tensor.ndim), (Integers{3, 2}));
  EXPECT_EQ(Integers(tensor.strides, tensor.strides + tensor.ndim), (Integers{-4, 1}));
  {
    const auto back = from_dlpack<float>(managed);
    EXPECT_EQ(back.data(), address);
    EXPECT_MATCH(back, Dense{{3, 2}, {9, 10, 5, 6, 1, 2}});
  }
  EXPECT_EQ(memory_stats().bytes_in_use, before);
}

TEST(DLPack, AnImportCallsTheDeleterOnceAndNotOnFailure) {
  std::array<std::int32_t, 5> memory{0, 1, 2, 3, 4};
  std::array<std::int64_t, 2> shape{2, 2};
  int deleted = 0;
  DLManagedTensor managed{
      {memory.data(), {kDLCPU, 0}, 2, {kDLInt, 32, 1}, shape.data(), nullptr, 4},
      &deleted,
      [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  EXPECT_ERROR(ValueError, "not uint32", from_dlpack<std::uint32_t>(&managed));
  auto row = from_dlpack<std::int32_t>(&managed)(1);
  row *= 10;
  EXPECT_EQ(memory, (std::array{0, 1, 2, 30, 40}));
  EXPECT_EQ(deleted, 0);
  row.reset();
  EXPECT_EQ(deleted, 1);

  managed.dl_tensor.device.device_type = kDLVulkan;
  EXPECT_ERROR(DeviceError, "device type 7", from_dlpack<std::int32_t>(&managed));
  managed.dl_tensor.ndim = 9;
  EXPECT_ERROR(ShapeError, "9 axes", from_dlpack<std::int32_t>(&managed));
  EXPECT_EQ(deleted, 1);
}

TEST(DLPack, EveryKindOfElementAndNoElements) {
  EXPECT_MATCH(from_dlpack<bool>(to_dlpack(ones<bool>({}))), scalar(1));
  EXPECT_MATCH(from_dlpack<double>(to_dlpack(ones<double>({0, 2}))), Dense{{0, 2}, {}});
  EXPECT_EQ(detail::dense::dlpack_code(dtype_with('F')), kDLComplex);
  EXPECT_EQ(detail::dense::dlpack_code(dtype_with('H')), kDLUInt);
}

#ifdef DLPACK_MAJOR_VERSION
TEST(DLPack, AVersionedTensorStaysReadOnly) {
  DLManagedTensorVersioned* managed = to_dlpack_versioned(Array<const int>(ones<int>(2)));
  EXPECT_ERROR(ValueError, "read-only", from_dlpack<int>(managed));
  EXPECT_EQ(sum(from_dlpack<const int>(managed)).item(), 2);
}
#endif

}  // namespace
