#include "eigen/schur.hpp"

#include <algorithm>
#include <numeric>

#include <cusk/dense/creation.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/linalg/spectra.hpp>

#include "factor/lapacke.hpp"

namespace cusk::detail::eigen {
namespace {

template <class W>
Array<W> column_major(const Array<W>& a) {
  return a.transpose().copy().transpose();
}

// `routine(parts...)` is a LAPACK call that gives the eigenvalues, real ones in two parts.
template <class W, class Routine>
int with_values(std::vector<std::complex<double>>& values, const Routine& routine) {
  if constexpr (is_complex<W>) {
    return factor::with_workspace(routine(values.data()));
  } else {
    std::vector<double> real(values.size());
    std::vector<double> imaginary(values.size());
    const int info = factor::with_workspace(routine(real.data(), imaginary.data()));
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = {real[i], imaginary[i]};
    return info;
  }
}

}  // namespace

std::vector<int64_t> ranking(const std::vector<std::complex<double>>& values, const Score& score) {
  std::vector<int64_t> places(values.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, std::greater<>(), [&](int64_t i) { return score(values[i]); });
  return places;
}

template <class W>
Schur<W>::Schur(const Array<W>& h, bool is_hermitian)
    : s(column_major(h)), z(column_major(h)), values(h.shape(0)) {
  const auto n = static_cast<int>(h.shape(0));
  if (is_hermitian) {
    const auto [real, vectors] = linalg::eigh(h);
    s.assign(diag(real));
    z.assign(vectors);
    std::ranges::copy(real.to_vector(), values.begin());
    return;
  }
  int selected = 0;
  const int info = with_values<W>(values, [&](auto... parts) {
    return factor::call_lapack(factor::routine_for<W>(0, LAPACKE_dgees, 0, LAPACKE_zgees), 'V', 'N',
                               nullptr, n, s.data(), n, &selected, parts..., z.data(), n);
  });
  if (info != 0) {
    throw linalg::LinAlgError("the iteration for the projected eigenvalues did not converge");
  }
}

template <class W>
int64_t Schur<W>::bring_forward(int64_t count, const Score& score) {
  const auto n = static_cast<int>(values.size());
  const std::vector<int64_t> places = ranking(values, score);
  std::vector<int> is_selected(n);
  for (int64_t i = 0; i < count; ++i) is_selected[places[i]] = 1;
  int selected = 0;
  double unused = 0;
  // The plain form of this call has no room for its own integer workspace.
  std::vector<W> work(n);
  int integer_work = 0;
  const int info = with_values<W>(values, [&](auto... parts) {
    const auto reorder = [&](auto routine, auto... more_work) {
      return factor::call_lapack(routine, 'N', 'V', is_selected.data(), n, s.data(), n, z.data(), n,
                                 parts..., &selected, &unused, &unused, work.data(), n,
                                 more_work...);
    };
    if constexpr (is_complex<W>) {
      return reorder(LAPACKE_ztrsen_work);
    } else {
      return reorder(LAPACKE_dtrsen_work, &integer_work, 1);
    }
  });
  // Values too close to swap leave a Schur form all the same, though a pair may now lie across.
  const bool cuts_pair = info != 0 && selected < n && s(selected, selected - 1).item() != W(0);
  factor::require_accepted(info);
  return selected + (cuts_pair ? 1 : 0);
}

template struct Schur<double>;
template struct Schur<std::complex<double>>;

}  // namespace cusk::detail::eigen
