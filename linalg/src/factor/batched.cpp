#include "factor/parts.hpp"
#include "factor/rotations.hpp"

namespace cusk::detail::factor {
namespace {

template <class T>
class Batched final : public Routines<T> {
 public:
  void lu(const Stack<T>& a, const Array<int>& pivots, const Array<int>& info) override {
    run(a, LuOfEach<K>{a.view(), pivots.data(), info.data()});
  }

  void solve_lu(const Stack<T>& lu, const Array<const int>& pivots, linalg::Trans trans,
                const Stack<T>& b) override {
    const bool is_plain = trans == linalg::Trans::none;
    if (is_plain) swap_rows(b, pivots, false);
    solve_triangular(lu, {is_plain, is_plain, trans}, b);
    solve_triangular(lu, {!is_plain, !is_plain, trans}, b);
    if (!is_plain) swap_rows(b, pivots, true);
  }

  void solve_triangular(const Stack<T>& a, Triangle triangle, const Stack<T>& b) override {
    for_each(b.device(), b.count() * b.columns(),
             Substitute<K>{a.view_to_read(), triangle, b.view()});
  }

  void cholesky(const Stack<T>& a, const Array<int>& info) override {
    run(a, CholeskyOfEach<K>{a.view(), info.data()});
  }

  void qr(const Stack<T>& a, const Stack<T>& q, const Array<int>& /*info*/) override {
    const auto taus = empty<T>({a.count(), lesser(a.rows(), a.columns())}, a.device());
    run(a, QrOfEach<K>{a.view(), q.view(), pointer(taus)});
  }

  void eigh(const Stack<T>& a, const Array<Real<T>>& values, bool wants_vectors,
            const Array<int>& info) override {
    const Stack<T> v = identity(a, wants_vectors);
    run(a, EighOfEach<K>{a.view(), v.view(), values.data(), info.data()});
    if (wants_vectors) a.elements.assign(v.elements);
  }

  // QR completes U, also where singular values are zero.
  void svd(const Stack<T>& a, const Array<Real<T>>& values, const Stack<T>& u, const Stack<T>& vh,
           const Array<int>& info) override {
    const Stack<T> v = identity(a, u.columns() > 0);
    run(a, SvdOfEach<K>{a.view(), v.view(), values.data(), info.data()});
    if (u.columns() == 0) return;
    qr(a, u, info);
    for_each(a.device(), a.count() * a.columns(), TakeSigns<K>{a.view_to_read(), u.view()});
    vh.elements.assign(v.adjoint().elements);
  }

 private:
  using K = Kernel<T>;

  template <class Functor>
  static void run(const Stack<T>& a, const Functor& functor) {
    for_each_team(a.device(), a.count(), greater(a.rows(), a.columns()), functor);
  }

  static Stack<T> identity(const Stack<T>& a, bool has_rows) {
    auto v = Stack<T>::empty(a.batch, has_rows ? a.columns() : 0, a.columns(), a.device());
    reduce_to(Part::identity, v);
    return v;
  }
};

}  // namespace

template <class T>
std::unique_ptr<Routines<T>> batched() {
  return std::make_unique<Batched<T>>();
}

#define CUSK_INSTANTIATE(T) template std::unique_ptr<Routines<T>> batched();
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
