#include <vector>

#include "factor/lapacke.hpp"
#include "factor/parts.hpp"

namespace cusk::detail::factor {
namespace {

char letter_of(linalg::Trans trans) { return "NTC"[static_cast<int>(trans)]; }

// The forms named `_work` do not search their operands for NaN once more.
template <class T>
class Lapack final : public Vendor<T> {
 public:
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
      code = CUSK_LAPACK(geqrf, geqrf, a.rows(), a.columns(), a.item(i), a.rows(), tau.data());
      if (code != 0 || q.columns() == 0) continue;
      q.elements(i, slice(steps)) = a.elements(i, slice(steps));
      q.elements(i, slice(steps, none)) = T(0);
      code =
          CUSK_LAPACK(orgqr, ungqr, q.rows(), q.columns(), steps, q.item(i), q.rows(), tau.data());
    }
  }

  void eigh(const Stack<T>& a, const Array<Real<T>>& values, bool wants_vectors,
            const Array<int>& info) override {
    for (int64_t i = 0; i < a.count(); ++i) {
      info.data()[i] = CUSK_LAPACK(syevd, heevd, wants_vectors ? 'V' : 'N', 'L', a.rows(),
                                   a.item(i), a.rows(), values(i).data());
    }
  }

  void svd(const Stack<T>& a, const Array<Real<T>>& values, const Stack<T>& u, const Stack<T>& vh,
           const Array<int>& info) override {
    const char job = u.columns() == 0 ? 'N' : u.columns() == a.rows() ? 'A' : 'S';
    for (int64_t i = 0; i < a.count(); ++i) {
      info.data()[i] = CUSK_LAPACK(gesdd, gesdd, job, a.rows(), a.columns(), a.item(i), a.rows(),
                                   values(i).data(), u.item(i), a.rows(), vh.item(i), a.columns());
    }
  }

  void eig(const Stack<T>& a, const Stack<T>& values, const Stack<T>& vectors,
           const Array<int>& info) override {
    const int n = a.rows();
    const char job = vectors.rows() == 0 ? 'N' : 'V';
    for (int64_t i = 0; i < a.count(); ++i) {
      T* w = values.item(i);
      const auto run = [&](auto... parts) {
        return CUSK_LAPACK(geev, geev, 'N', job, n, a.item(i), n, parts..., nullptr, 1,
                           vectors.item(i), n);
      };
      if constexpr (is_complex<T>) {
        info.data()[i] = run(w);
      } else {
        info.data()[i] = run(w, w + n);
      }
    }
  }
};

}  // namespace

template <class T>
std::unique_ptr<Vendor<T>> lapack() {
  return std::make_unique<Lapack<T>>();
}

#define CUSK_INSTANTIATE(T) template std::unique_ptr<Vendor<T>> lapack();
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
