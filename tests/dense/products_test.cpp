#include "dense/samples.hpp"

namespace {

using namespace cusk;
using namespace support;
using reference::generate;

template <class T>
class Products : public testing::Test {
 protected:
  // The samples' products and sums are exact, in any order.
  template <class Function>
  void check(const std::vector<std::string>& inputs, const std::string& output,
             const Integers& a_shape, const Integers& b_shape, const Function& function) {
    const Sample<T> a(a_shape, Layout::odd_offset);
    const Sample<T> b(b_shape, Layout::transposed);
    const Dense expected = reference::einsum(inputs, output, {a.values, b.values});
    const std::string subscripts = inputs[0] + "," + inputs[1] + "->" + output;
    EXPECT_MATCH(function(a.array, b.array), expected) << subscripts;
    EXPECT_MATCH(einsum(subscripts, a.array, b.array), expected) << subscripts;
  }
};
using Types = testing::Types<bool, std::int8_t, std::int64_t, float16, float, double,
                             std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(Products, Types);

TYPED_TEST(Products, MatmulTakesAnyLayout) {
  for (const Layout first : layouts) {
    for (const Layout second : {Layout::contiguous, Layout::transposed}) {
      const Sample<TypeParam> a({7, 33}, first);
      const Sample<TypeParam> b({33, 5}, second);
      EXPECT_MATCH(matmul(a.array, b.array),
                   reference::einsum({"ij", "jk"}, "ik", {a.values, b.values}));
    }
  }
}

TYPED_TEST(Products, MatmulBroadcastsAndTakesVectors) {
  const auto product = [](const auto& a, const auto& b) { return matmul(a, b); };
  this->check({"bij", "bjk"}, "bik", {3, 2, 9}, {3, 9, 5}, product);
  this->check({"abij", "bjk"}, "abik", {2, 1, 3, 9}, {5, 9, 2}, product);
  this->check({"abcdefij", "jk"}, "abcdefik", {2, 1, 1, 2, 1, 2, 2, 3}, {3, 2}, product);
  this->check({"bij", "bjk"}, "bik", {300, 3, 3}, {300, 3, 3}, product);
  this->check({"bij", "j"}, "bi", {2, 3, 4}, {4}, product);
  this->check({"j", "bjk"}, "bk", {4}, {2, 4, 3}, product);
  this->check({"j", "j"}, "", {9}, {9}, product);
  this->check({"ij", "jk"}, "ik", {3, 1}, {1, 4}, product);
  this->check({"ij", "jk"}, "ik", {2, 0}, {0, 3}, product);
  this->check({"bij", "jk"}, "bik", {0, 2, 3}, {3, 3}, product);
}

TYPED_TEST(Products, OtherContractions) {
  this->check({"aij", "bjk"}, "aibk", {2, 3, 4}, {2, 4, 3},
              [](const auto& a, const auto& b) { return dot(a, b); });
  this->check({"ij", "j"}, "i", {3, 4}, {4}, [](const auto& a, const auto& b) { return a.dot(b); });
  this->check({"", "j"}, "j", {}, {4}, [](const auto& a, const auto& b) { return dot(a, b); });
  this->check({"i", "j"}, "ij", {3}, {4}, [](const auto& a, const auto& b) { return outer(a, b); });
  this->check({"ijk", "jkl"}, "il", {2, 3, 4}, {3, 4, 2},
              [](const auto& a, const auto& b) { return tensordot(a, b); });
  this->check({"ijk", "kli"}, "jl", {2, 3, 4}, {4, 5, 2}, [](const auto& a, const auto& b) {
    return tensordot(a, b, {-1, 0}, {0, 2});
  });

  const Sample<TypeParam> a({2, 3});
  const Sample<TypeParam> b({3, 2}, Layout::transposed);
  EXPECT_MATCH(kron(a.array, b.array),
               Dense{{6, 6}, reference::einsum({"ij", "kl"}, "ikjl", {a.values, b.values}).values});
  const Dense conjugated = generate({6}, [&](auto i) { return std::conj(a.values.values[i[0]]); });
  EXPECT_MATCH(vdot(a.array, b.array),
               reference::einsum({"i", "i"}, "", {conjugated, reference::flattened(b.values)}));
  EXPECT_MATCH(trace(a.array, 1), scalar(a.values.at({0, 1}) + a.values.at({1, 2})));
}

TEST(Product, CrossFollowsThePermutationSymbol) {
  const Dense symbol =
      generate({3, 3, 3}, [](auto i) { return (i[0] - i[1]) * (i[1] - i[2]) * (i[2] - i[0]) / 2; });
  const Sample<double> a({3, 4});
  const Sample<int> b({3, 1});
  const Dense expected = reference::einsum({"ijk", "jn", "kn"}, "in", {symbol, a.values, b.values});
  EXPECT_MATCH(cross(a.array, b.array, 0), expected);
  EXPECT_MATCH(cross(a.array.transpose(), b.array(slice(), 0)).transpose(), expected);
}

TEST(Product, EinsumKnowsNumPysNotation) {
  const Sample<double> m({3, 3});
  const Sample<int> t({2, 3, 3});
  const Sample<float> v({3});
  using reference::einsum;
  EXPECT_MATCH(cusk::einsum("ii", m.array), einsum({"ii"}, "", {m.values}));
  EXPECT_MATCH(cusk::einsum("ba", m.array), einsum({"ba"}, "ab", {m.values}));
  EXPECT_MATCH(cusk::einsum("...ii -> ...i", t.array), einsum({"bii"}, "bi", {t.values}));
  EXPECT_MATCH(cusk::einsum("i...,i", t.array.transpose(), v.array),
               einsum({"bji", "i"}, "jb", {t.values, v.values}));
  EXPECT_MATCH(cusk::einsum("...j,...j->...", t.array, m.array(slice(1))),
               einsum({"bij", "j"}, "bi", {t.values, download(m.array(0).untyped())}));
  EXPECT_MATCH(cusk::einsum("ij,bjK,K,x->ib", m.array, t.array, v.array, v.array),
               einsum({"ij", "bjK", "K", "x"}, "ib", {m.values, t.values, v.values, v.values}));
  cusk::einsum("ij->ij", m.array).assign(0);
  EXPECT_MATCH(m.array, m.values);
}

TEST(Product, ViewsAreNotCopiedAndOrderIsChosen) {
  const auto a = ones<double>({3000, 3000});
  const auto thin = ones<double>({2, 3000, 2});
  const std::size_t before = memory_stats().bytes_in_use;
  reset_peak_memory();
  EXPECT_EQ(matmul(a.transpose()(slice(1, none)), thin).min().item(), 3000);
  EXPECT_EQ(einsum("i,j,j", a(0), a(1), a(2)).min().item(), 3000);
  EXPECT_LT(memory_stats().peak_bytes - before, a.nbytes() / 2);
}

TEST(Product, SinglePrecisionIsRoundedOnlyOnRequest) {
  const float fine = 1 + 0x1p-12F;
  const auto a = full<float>({256, 256}, fine);
  EXPECT_EQ(matmul(a, eye<float>(256)).min().item(), fine);
  const float coarse = matmul(a, eye<float>(256), {.tf32 = true}).max().item();
  EXPECT_TRUE(coarse == fine || (coarse == 1 && a.device().is_cuda()));
}

TEST(Product, ComplexMemoryNeedsOnlyItsOwnAlignment) {
  using C = std::complex<double>;
  const auto parts = ones<double>(201);
  const auto a = Array<C>::borrow(reinterpret_cast<C*>(parts.data() + 1), {10, 10}, parts.device());
  EXPECT_MATCH(matmul(a, a) + cumsum(a, 0)(0), Dense{{10, 10}, Numbers(100, {1, 21})});
}

TEST(Product, BadShapesAndSubscriptsNameTheirCause) {
  const auto a = ones<double>({2, 3});
  EXPECT_ERROR(ShapeError, "(2, 3) and (2, 3)", matmul(a, a));
  EXPECT_ERROR(ShapeError, "() and (3,)", matmul(a(0, 0), a(0)));
  EXPECT_ERROR(ShapeError, "(2, 1, 1) and (3, 1, 1)",
               matmul(ones<int>({2, 1, 1}), ones<int>({3, 1, 1})));
  EXPECT_ERROR(ShapeError, "(2, 3) as in (3,)", vdot(a, a(0)));
  EXPECT_ERROR(ShapeError, "three components", cross(a, a, 0));
  EXPECT_ERROR(ShapeError, "do not match", tensordot(a, a, 1));
  EXPECT_ERROR(ShapeError, "3 axes", tensordot(a, a, 3));
  EXPECT_ERROR(ShapeError, "needs length 3", einsum("ij,jk", a, a));
  EXPECT_ERROR(ShapeError, "needs length 2", einsum("ii", a));
  EXPECT_ERROR(ValueError, "names 2 arrays", einsum("ij,jk", a));
  EXPECT_ERROR(ValueError, "2 axes", einsum("i", a));
  EXPECT_ERROR(ValueError, "letters", einsum("i1", a));
  EXPECT_ERROR(ValueError, "'k'", einsum("ij->k", a));
  EXPECT_ERROR(ValueError, "needs \"...\"", einsum("i...->i", a));
}

TEST(Product, AGraphRefusesAFactorThatItsBlockChanges) {
  const auto a = eye<double>(3);
  const auto u = ones<double>(3);
  double time = 0;
  EXPECT_ERROR(ValueError, "0-d array", Graph::record([&] {
                 u += std::sin(time) * matmul(a, u);
                 time += 0.1;
               }));
}

TEST(Product, AGraphRefusesThemBetweenSwappedContainers) {
  const auto a = eye<double>(3);
  std::vector now{ones<double>({3, 3})};
  std::vector next{zeros<double>({3, 3})};
  EXPECT_ERROR(ValueError, "swapping containers", Graph::record([&] {
                 next[0].assign(matmul(a, 2 * now[0]) + sum(now[0]));
                 std::swap(now, next);
               }));
}

}  // namespace
