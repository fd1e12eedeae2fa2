#include <array>
#include <numeric>

#include "support/matrices.hpp"

namespace {

using namespace cusk;
using namespace support;
namespace gallery = sparse::gallery;

// `form` is u^T A v, where v and u are the two halves of rhs(2 rows). It and nnz come from SciPy.
struct System {
  const char* name;
  std::int64_t n;
  std::int64_t nnz;
  double form;
};

constexpr std::array<System, 9> systems{{{"poisson7", 11, 8591, 210.54435541849233},
                                         {"poisson27", 9, 15625, 908.1114806711581},
                                         {"poisson5", 37, 6697, 34.95754410318313},
                                         {"aniso5", 37, 6697, 16.784211170739177},
                                         {"jumps7", 23, 81995, 17046.944616210316},
                                         {"fem15", 18, 79918, 495.83506933480515},
                                         {"elasticity", 6, 36864, 16.401552539798427},
                                         {"convdiff7", 11, 8591, 274.64014376430356},
                                         {"powerlaw", 5000, 72402, 11198.690510273624}}};

TEST(Gallery, MatchesTheReference) {
  ASSERT_EQ(gallery::names().size(), systems.size());
  for (const System& system : systems) {
    for (const std::int64_t n : {1L, 2L, system.n}) {
      EXPECT_TRUE(same_matrix(to_reference(gallery::make(system.name, n)),
                              reference::gallery(system.name, n), 64 * epsilon<double>))
          << system.name << ' ' << n;
    }
  }
  EXPECT_EQ(to_reference(gallery::rhs(1000)), reference::gallery_rhs(1000));
}

TEST(Gallery, MatchesSciPy) {
  for (const System& system : systems) {
    const auto a = gallery::make(system.name, system.n);
    const auto halves = gallery::rhs(2 * a.shape(0)).reshape({2, -1});
    const auto product = matmul(a, halves(0)).to_vector();
    const auto u = halves(1).to_vector();
    EXPECT_EQ(a.nnz(), system.nnz) << system.name;
    EXPECT_NEAR(std::inner_product(u.begin(), u.end(), product.begin(), 0.0), system.form,
                1e-11 * system.form)
        << system.name;
  }
}

TEST(Gallery, RefusesBadNamesAndSizes) {
  EXPECT_ERROR(ValueError, "poisson7, poisson27", gallery::make("poisson", 4));
  EXPECT_ERROR(ValueError, "at least 1", gallery::fem15(0));
  EXPECT_ERROR(OverflowError, "at most 674", gallery::poisson7(675));
  EXPECT_ERROR(OverflowError, "at most", gallery::powerlaw(INT64_MAX));
}

}  // namespace
