#include "direct/superlu.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <slu_ddefs.h>
#include <slu_zdefs.h>

#include <cusk/internal/openmp.hpp>
#include <cusk/linalg/error.hpp>

#include "direct/superlu_memory.hpp"

namespace cusk::detail::direct {
namespace {

struct Statistics : SuperLUStat_t {
  Statistics() : SuperLUStat_t{} { StatInit(this); }
  ~Statistics() { StatFree(this); }
  Statistics(const Statistics&) = delete;
  Statistics& operator=(const Statistics&) = delete;
};

// SuperLU frees nothing when the factors outgrow the memory.
void free_unfinished_factors(const GlobalLU_t& memory) {
  for (void* array : std::initializer_list<void*>{
           memory.xsup, memory.supno, memory.lsub, memory.xlsub, memory.lusup, memory.xlusup,
           memory.ucol, memory.usub, memory.xusub, memory.expanders}) {
    superlu_free(array);
  }
}

template <class W>
class SuperLu final : public Factors<W> {
 public:
  ~SuperLu() override {
    if (l_.Store != nullptr) Destroy_SuperNode_Matrix(&l_);
    if (u_.Store != nullptr) Destroy_CompCol_Matrix(&u_);
  }
  SuperLu(const SuperLu&) = delete;
  SuperLu& operator=(const SuperLu&) = delete;

  explicit SuperLu(const Ordering& ordering)
      : n_(static_cast<int>(ordering.places.size())), columns_(ordering.places), rows_(n_) {}

  void factor(const Columns& a, std::span<const W> values, const Ordering& ordering,
              double threshold) {
    superlu_options_t options{};
    set_default_options(&options);
    options.ColPerm = MY_PERMC;
    options.SymmetricMode = ordering.is_symmetric ? YES : NO;
    options.DiagPivotThresh = threshold;
    options.PrintStat = NO;

    // SuperLU only reads these.
    NCformat store{a.starts.back(), const_cast<W*>(values.data()), const_cast<int*>(a.rows.data()),
                   const_cast<int*>(a.starts.data())};
    SuperMatrix given{SLU_NC, type, SLU_GE, n_, n_, &store};
    SuperMatrix permuted{};
    std::vector<int> tree(n_);
    const SuperLuSizes sizes = plan_factorization(n_, ordering.entries, sizeof(W));
    Statistics statistics;
    GlobalLU_t memory{};
    int info = 0;
    sp_preorder(&options, &given, columns_.data(), tree.data(), &permuted);
    static_cast<NCPformat*>(permuted.Store)->nnz = sizes.entries_of_a;
    // A wider relaxed supernode may fill L's row numbers exactly, and SuperLU then writes past
    // them.
    constexpr int relaxed_columns = 1;
    with_openmp([&] {
      (is_complex<W> ? zgstrf : dgstrf)(&options, &permuted, relaxed_columns, sizes.panel_columns,
                                        tree.data(), nullptr, 0, columns_.data(), rows_.data(), &l_,
                                        &u_, &memory, &statistics, &info);
    });
    Destroy_CompCol_Permuted(&permuted);
    // `info` is then a count of bytes, which may have wrapped around.
    if (l_.Store == nullptr) {
      free_unfinished_factors(memory);
      throw OutOfMemoryError("out of memory on cpu: there is no room for the sparse LU factors");
    }
    if (info != 0) {
      refuse_column(static_cast<int>(std::ranges::find(columns_, info - 1) - columns_.begin()));
    }
  }

  void solve(const Array<W>& x, bool is_adjoint) const override {
    require_room_to_solve(n_, sizeof(W));
    DNformat store{n_, x.data()};
    SuperMatrix b{SLU_DN, type, SLU_GE, n_, 1, &store};
    Statistics statistics;
    int info = 0;
    const trans_t adjoint = is_complex<W> ? CONJ : TRANS;
    auto& self = const_cast<SuperLu&>(*this);
    with_openmp([&] {
      (is_complex<W> ? zgstrs : dgstrs)(is_adjoint ? adjoint : NOTRANS, &self.l_, &self.u_,
                                        self.columns_.data(), self.rows_.data(), &b, &statistics,
                                        &info);
    });
    if (info != 0) {
      throw Error(fmt::format("SuperLU refused its argument {}, which is cusk's fault", -info));
    }
  }

  bool solves_adjoint() const override { return true; }

  std::int64_t entries() const override {
    return std::int64_t{lower().nnz} + static_cast<const NCformat*>(u_.Store)->nnz - n_;
  }

  // By Sylvester's law of inertia. A supernode of L holds U's diagonal too.
  bool is_positive_definite() const override {
    const SCformat& l = lower();
    for (int j = 0; j < n_; ++j) {
      const int within = j - l.sup_to_col[l.col_to_sup[j]];
      if (!(std::real(static_cast<const W*>(l.nzval)[l.nzval_colptr[j] + within]) > 0)) {
        return false;
      }
    }
    return rows_ == columns_;
  }

 private:
  static constexpr Dtype_t type = is_complex<W> ? SLU_Z : SLU_D;

  const SCformat& lower() const { return *static_cast<const SCformat*>(l_.Store); }

  int n_;
  std::vector<int> columns_, rows_;  // Their places.
  SuperMatrix l_{}, u_{};
};

}  // namespace

void refuse_column(int column) {
  throw linalg::LinAlgError(fmt::format("A is singular: column {} has no pivot", column));
}

template <class W>
std::unique_ptr<Factors<W>> factor_with_superlu(const Columns& a, std::span<const W> values,
                                                const Ordering& ordering, double threshold) {
  auto factors = std::make_unique<SuperLu<W>>(ordering);
  factors->factor(a, values, ordering, threshold);
  return factors;
}

template std::unique_ptr<Factors<double>> factor_with_superlu(const Columns&,
                                                              std::span<const double>,
                                                              const Ordering&, double);
template std::unique_ptr<Factors<std::complex<double>>> factor_with_superlu(
    const Columns&, std::span<const std::complex<double>>, const Ordering&, double);

}  // namespace cusk::detail::direct
