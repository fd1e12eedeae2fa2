#include <cmath>
#include <limits>
#include <vector>

#include "factor/lapacke.hpp"
#include "factor/parts.hpp"

namespace cusk::detail::factor {
namespace {

char letter_of(linalg::Trans trans) { return "NTC"[static_cast<int>(trans)]; }

template <class T>
Array<T> workspace(int64_t length) {
  return empty<T>(greater<int64_t>(length, 1), Device::cpu());
}

// Calls `routine(work, length)` as a query, and then for real. The answer to the query has T's
// precision, so it may be rounded down, and is worked out in 32 bits, so it may have wrapped.
// `least` is what LAPACK's manual asks for.
template <class T, class Routine>
int query_and_run(int64_t least, const Routine& routine) {
  T answer{};
  if (const int info = routine(&answer, -1); info != 0) return info;
  const double rounded_up = std::nextafter(std::real(answer), std::numeric_limits<Real<T>>::max());
  const auto length =
      static_cast<int>(lesser<double>(greater(rounded_up, static_cast<double>(least)), INT32_MAX));
  return routine(workspace<T>(length).data(), length);
}

// The forms named `_work` take our workspace, and do not search their operands for NaN once more.
template <class T>
class Lapack final : public Vendor<T> {
 public:
  explicit Lapack(int64_t most_workspace) : most_workspace_(most_workspace) {}

  void lu(const Stack<T>& a, const Array<int>& pivots, const Array<int>& info) override {
    for (int64_t i = 0; i < a.count(); ++i) {
      info.data()[i] = CUSK_LAPACK(getrf_work, getrf_work, a.rows(), a.columns(), a.item(i),
                                   a.rows(), pivots(i).data());
    }
  }

  void solve_lu(const Stack<T>& lu, const Array<const int>& pivots, linalg::Trans trans,
                const Stack<T>& b) override {
    for (int64_t i = 0; i < b.count(); ++i) {
      require_accepted(CUSK_LAPACK(getrs_work, getrs_work, letter_of(trans), b.rows(), b.columns(),
                                   lu.item_to_read(i), b.rows(), pivots(i).data(), b.item(i),
                                   b.rows()));
    }
  }

  void solve_triangular(const Stack<T>& a, Triangle triangle, const Stack<T>& b) override {
    for (int64_t i = 0; i < b.count(); ++i) {
      require_accepted(CUSK_LAPACK(trtrs_work, trtrs_work, triangle.lower ? 'L' : 'U',
                                   letter_of(triangle.trans), triangle.unit_diagonal ? 'U' : 'N',
                                   b.rows(), b.columns(), a.item_to_read(i), b.rows(), b.item(i),
                                   b.rows()));
    }
  }

  void cholesky(const Stack<T>& a, const Array<int>& info) override {
    for (int64_t i = 0; i < a.count(); ++i) {
      info.data()[i] = CUSK_LAPACK(potrf_work, potrf_work, 'L', a.rows(), a.item(i), a.rows());
    }
  }

  void qr(const Stack<T>& a, const Stack<T>& q, const Array<int>& info) override {
    const int steps = lesser(a.rows(), a.columns());
    std::vector<T> tau(steps);
    for (int64_t i = 0; i < a.count(); ++i) {
      int& code = info.data()[i];
      code = query_and_run<T>(a.columns(), [&](auto... work) {
        return CUSK_LAPACK(geqrf_work, geqrf_work, a.rows(), a.columns(), a.item(i), a.rows(),
                           tau.data(), work...);
      });
      if (code != 0 || q.columns() == 0) continue;
      q.elements(i, slice(steps)) = a.elements(i, slice(steps));
      q.elements(i, slice(steps, none)) = T(0);
      code = query_and_run<T>(q.columns(), [&](auto... work) {
        return CUSK_LAPACK(orgqr_work, ungqr_work, q.rows(), q.columns(), steps, q.item(i),
                           q.rows(), tau.data(), work...);
      });
    }
  }

  void eigh(const Stack<T>& a, const Array<Real<T>>& values, bool wants_vectors,
            const Array<int>& info) override {
    const int n = a.rows();
    const char job = wants_vectors ? 'V' : 'N';
    const int64_t least = 1 + 6 * int64_t{n} + (wants_vectors ? 2 * int64_t{n} * n : 0);
    const bool divides = least <= most_workspace_;
    const auto reals = workspace<Real<T>>(!is_complex<T> ? 0 : divides ? least : int64_t{3} * n);
    const auto integers = workspace<int>(3 + 5 * n);
    for (int64_t i = 0; i < a.count(); ++i) {
      const auto by_division = [&](auto... work) {
        return CUSK_LAPACK(syevd_work, heevd_work, job, 'L', n, a.item(i), n, values(i).data(),
                           work..., integers.data(), static_cast<int>(integers.size()));
      };
      const auto by_qr = [&](auto... work) {
        return CUSK_LAPACK(syev_work, heev_work, job, 'L', n, a.item(i), n, values(i).data(),
                           work...);
      };
      // A complex matrix has half of it among the reals.
      const int64_t own = divides ? least / (is_complex<T> ? 2 : 1) : 3 * n;
      info.data()[i] = query_and_run<T>(own, [&](auto... work) {
        if constexpr (is_complex<T>) {
          return divides ? by_division(work..., reals.data(), static_cast<int>(reals.size()))
                         : by_qr(work..., reals.data());
        } else {
          return divides ? by_division(work...) : by_qr(work...);
        }
      });
    }
  }

  void svd(const Stack<T>& a, const Array<Real<T>>& values, const Stack<T>& u, const Stack<T>& vh,
           const Array<int>& info) override {
    const char job = u.columns() == 0 ? 'N' : u.columns() == a.rows() ? 'A' : 'S';
    const int m = a.rows();
    const int n = a.columns();
    const int64_t side = job == 'N' ? 0 : n;
    // The manual's lengths for any job, with room for LAPACK's blocks.
    const int64_t real_length = side * greater(5 * side, 2 * (m + side)) + 7 * int64_t{n};
    const int64_t longest = is_complex<T> ? real_length : 4 * side * side + 200 * int64_t{n} + m;
    const bool divides = longest <= most_workspace_;
    const auto reals = workspace<Real<T>>(!is_complex<T> ? 0
                                          : divides      ? real_length
                                                         : int64_t{5} * n);
    const auto integers = workspace<int>(int64_t{8} * n);
    for (int64_t i = 0; i < a.count(); ++i) {
      const auto run = [&](auto... work) {
        return divides
                   ? CUSK_LAPACK(gesdd_work, gesdd_work, job, m, n, a.item(i), m, values(i).data(),
                                 u.item(i), m, vh.item(i), n, work..., integers.data())
                   : CUSK_LAPACK(gesvd_work, gesvd_work, job, job, m, n, a.item(i), m,
                                 values(i).data(), u.item(i), m, vh.item(i), n, work...);
      };
      info.data()[i] = query_and_run<T>(5 * int64_t{n} + (job == 'A' ? m : 0), [&](auto... work) {
        if constexpr (is_complex<T>) {
          return run(work..., reals.data());
        } else {
          return run(work...);
        }
      });
    }
  }

  void eig(const Stack<T>& a, const Stack<T>& values, const Stack<T>& vectors,
           const Array<int>& info) override {
    const int n = a.rows();
    const char job = vectors.rows() == 0 ? 'N' : 'V';
    const auto reals = workspace<Real<T>>(is_complex<T> ? 2 * n : 0);
    for (int64_t i = 0; i < a.count(); ++i) {
      T* w = values.item(i);
      const auto run = [&](auto... rest) {
        return CUSK_LAPACK(geev_work, geev_work, 'N', job, n, a.item(i), n, w, rest...);
      };
      info.data()[i] = query_and_run<T>(4 * n, [&](auto... work) {
        if constexpr (is_complex<T>) {
          return run(nullptr, 1, vectors.item(i), n, work..., reals.data());
        } else {
          return run(w + n, nullptr, 1, vectors.item(i), n, work...);
        }
      });
    }
  }

 private:
  int64_t most_workspace_;
};

}  // namespace

template <class T>
std::unique_ptr<Vendor<T>> lapack(int64_t most_workspace) {
  return std::make_unique<Lapack<T>>(most_workspace);
}

#define CUSK_INSTANTIATE(T) template std::unique_ptr<Vendor<T>> lapack(int64_t);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
