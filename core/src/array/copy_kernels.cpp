#include "array/copy_kernels.hpp"

#include <cusk/internal/for_each.hpp>

namespace cusk::detail {
namespace {

// A Traversal in plain arrays.
class Walk {
 public:
  struct Offsets {
    int64_t target;
    int64_t source;
  };

  explicit Walk(const Traversal& plan) : ndim_(plan.shape.size()) {
    for (int axis = 0; axis < ndim_; ++axis) {
      extents_[axis] = plan.shape[axis];
      strides_[axis] = {plan.target_strides[axis], plan.source_strides[axis]};
    }
  }

  CUSK_HOST_DEVICE Offsets offsets(int64_t i) const {
    Offsets at{0, 0};
    CUSK_UNROLL
    for (int axis = max_ndim - 1; axis > 0; --axis) {
      if (axis >= ndim_) continue;
      const int64_t index = i % extents_[axis];
      i /= extents_[axis];
      at = {at.target + index * strides_[axis].target, at.source + index * strides_[axis].source};
    }
    return {at.target + i * strides_[0].target, at.source + i * strides_[0].source};
  }

 private:
  int ndim_;
  int64_t extents_[max_ndim]{};
  Offsets strides_[max_ndim]{};
};

template <class Item>
struct CopyElement {
  Item* target;
  const Item* source;
  Walk walk;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const Walk::Offsets at = walk.offsets(i);
    target[at.target] = source[at.source];
  }
};

template <class Item>
struct FillElement {
  Item* target;
  Item value;
  Walk walk;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { target[walk.offsets(i).target] = value; }
};

// Calls `work` with a value that has the element's size and alignment.
template <class Work>
void with_item_type(DType dtype, const Work& work) {
  if (dtype.kind == DType::Kind::complex) {
    return dtype.bytes == 8 ? work(Complex<uint32_t>{}) : work(Complex<uint64_t>{});
  }
  switch (dtype.bytes) {
    case 1: return work(std::uint8_t{});
    case 2: return work(std::uint16_t{});
    case 4: return work(uint32_t{});
    default: return work(uint64_t{});
  }
}

}  // namespace

void copy_strided(const UntypedArray& target, const UntypedArray& source, const Traversal& plan) {
  with_item_type(target.dtype, [&]<class Item>(Item /*tag*/) {
    for_each(target.buffer.device(), target.size(),
             CopyElement<Item>{reinterpret_cast<Item*>(target.data()),
                               reinterpret_cast<const Item*>(source.data()), Walk(plan)});
  });
}

void fill_strided(const UntypedArray& target, const void* value, const Traversal& plan) {
  with_item_type(target.dtype, [&]<class Item>(Item item) {
    std::memcpy(&item, value, sizeof item);
    for_each(target.buffer.device(), target.size(),
             FillElement<Item>{reinterpret_cast<Item*>(target.data()), item, Walk(plan)});
  });
}

}  // namespace cusk::detail
