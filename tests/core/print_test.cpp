// The expected texts are NumPy's.

#include <sstream>

#include "core/counting.hpp"
#include "support/checks.hpp"

namespace {

using namespace cusk;
using support::infinity;
using support::not_a_number;

template <class T>
std::string printed(const Array<T>& array) {
  std::ostringstream text;
  text << array;
  return text.str();
}

TEST(Print, AlignsFloats) {
  EXPECT_EQ(printed(asarray<double>({2, 7, 1, 8, 3, 5}).reshape({2, 3})),
            "[[2. 7. 1.]\n [8. 3. 5.]]");
  EXPECT_EQ(printed(asarray<double>({0.5, -1.25, 100})), "[  0.5   -1.25 100.  ]");
  EXPECT_EQ(printed(asarray<double>({1e-5, 1.5, not_a_number, -infinity})),
            "[1.0e-05 1.5e+00     nan    -inf]");
  EXPECT_EQ(printed(asarray<double>({1.0 / 3, not_a_number})), "[0.33333333        nan]");
  EXPECT_EQ(printed(asarray<float>({0.1F, 2})), "[0.1 2. ]");
  EXPECT_EQ(printed(asarray<float16>({0.1, 2})), "[0.1 2. ]");
}

TEST(Print, KnowsTheOtherTypes) {
  EXPECT_EQ(printed(asarray<float16>({-75.625, 1001})), "[-7.562e+01  1.001e+03]");
  EXPECT_EQ(printed(asarray<double>({1e100, 2})), "[1.e+100 2.e+000]");
  EXPECT_EQ(printed(asarray<bool>({true, false})), "[ True False]");
  EXPECT_EQ(printed(asarray<std::complex<double>>({{1, 2}, {-0.5, -10.25}})),
            "[ 1.  +2.j   -0.5-10.25j]");
  EXPECT_EQ(printed(asarray<std::int8_t>({-3, -2, -1, 0, 1, 2, 3, 4}).reshape({2, 2, 2})),
            "[[[-3 -2]\n  [-1  0]]\n\n [[ 1  2]\n  [ 3  4]]]");
  EXPECT_EQ(printed(asarray<std::uint64_t>({UINT64_MAX})), "[18446744073709551615]");
}

TEST(Print, ScalarsAndEmptyArrays) {
  EXPECT_EQ(printed(full({}, 2.0)), "2.0");
  EXPECT_EQ(printed(full({}, 1e20)), "1e+20");
  EXPECT_EQ(printed(full({}, std::complex<double>(2, 3))), "(2+3j)");
  EXPECT_EQ(printed(zeros<int>({0, 3})), "[]");
}

TEST(Print, WrapsAndSummarizes) {
  EXPECT_EQ(printed(counting(30)),
            "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n"
            " 24 25 26 27 28 29]");
  EXPECT_EQ(printed(counting(2000)), "[   0    1    2 ... 1997 1998 1999]");
  EXPECT_EQ(printed(counting({40, 50})),
            "[[   0    1    2 ...   47   48   49]\n [  50   51   52 ...   97   98   99]\n"
            " [ 100  101  102 ...  147  148  149]\n ...\n [1850 1851 1852 ... 1897 1898 1899]\n"
            " [1900 1901 1902 ... 1947 1948 1949]\n [1950 1951 1952 ... 1997 1998 1999]]");
}

}  // namespace
