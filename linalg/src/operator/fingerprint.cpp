#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/reduce.hpp>
#include <cusk/internal/surveys.hpp>

namespace cusk::detail {
namespace {

struct HashRowAndEntry {
  csr::PatternView a;
  int64_t nnz;
  const uint32_t* values;
  int words_per_value;

  CUSK_HOST_DEVICE static uint64_t mixed(uint64_t hash, uint64_t word) {
    return hash_of(static_cast<int64_t>(hash ^ word));
  }

  CUSK_HOST_DEVICE uint64_t operator()(int64_t i) const {
    uint64_t hash = hash_of(i);
    if (i < a.rows) hash = mixed(hash, a.indptr[i]);
    if (i >= nnz) return hash;
    hash = mixed(hash, a.indices[i]);
    for (int k = 0; k < words_per_value; ++k) hash = mixed(hash, values[i * words_per_value + k]);
    return hash;
  }
};

}  // namespace

std::uint64_t fingerprint_of(const csr::Matrix& a, const Space& space) {
  const HashRowAndEntry hash{csr::view_of(a), a.nnz(), csr::values_in<uint32_t>(a.data),
                             a.data.dtype.bytes / 4};
  const uint64_t own = sum_on_host(a.device(), greater(a.rows(), a.nnz()), hash);
  return space.allreduce(HashRowAndEntry::mixed(own, space.first_row));
}

}  // namespace cusk::detail
