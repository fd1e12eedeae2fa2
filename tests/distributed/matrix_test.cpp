#include <cusk/internal/halo/halo.hpp>
#include <cusk/internal/ranks_of.hpp>

#include "distributed/ranks.hpp"

namespace {

using namespace cusk;
using namespace support;

Matrix scattered(int64_t rows, int64_t columns, int64_t entries) {
  Random random;
  std::vector<Triplet> triplets(entries);
  for (Triplet& entry : triplets) {
    entry = {random.integer(0, rows - 1), random.integer(0, columns - 1), random.value()};
  }
  return reference::from_triplets(rows, columns, triplets);
}

template <class T>
struct Matrices : testing::Test {};
TYPED_TEST_SUITE(Matrices, Scalars);

TYPED_TEST(Matrices, MultiplyAsTheReferenceDoes) {
  using T = TypeParam;
  on_groups([](const Group& group) {
    for (const Matrix& given :
         {scattered(90, 90, 700), scattered(60, 131, 500), scattered(131, 11, 300),
          scattered(3, 3, 2), arrow(700), reference::gallery("poisson5", 12)}) {
      const Matrix whole = to_reference(to_device<T>(given));
      const Spread<T> a = group.spread<T>(whole);
      EXPECT_EQ(a.shape(), Shape(whole.rows, whole.columns));
      EXPECT_EQ(a.nnz(), std::ssize(whole.data));
      EXPECT_EQ(a.rows(), group.share_of(whole.rows));
      const Vector x = to_reference(to_device<T>(Random().vector(whole.columns)));
      const Vector y = to_reference(to_device<T>(Random().vector(whole.rows)));
      EXPECT_LE(reference::relative_error(group.whole(matmul(a, part_of<T>(x, a.columns()))),
                                          reference::multiply(whole, x)),
                20 * epsilon<T>);
      EXPECT_LE(reference::relative_error(
                    group.whole(LinearOperator<T>(a).rmatvec(part_of<T>(y, a.rows()))),
                    reference::multiply(reference::conjugate(reference::transpose(whole)), y)),
                20 * epsilon<T>);
    }
  });
}

TYPED_TEST(Matrices, KeepTheOrderOfTheUsersValues) {
  using T = TypeParam;
  on_groups([](const Group& group) {
    const Matrix whole = scattered(70, 70, 600);
    const Spread<T> a = group.spread<T>(whole);
    const auto [first, count] = a.rows();
    const auto own = to_device<T>(whole)(slice(first, first + count));
    EXPECT_TRUE(same_matrix(to_reference(a.local_rows()), to_reference(own)));

    own.data().assign(to_device<T>(Random().vector(own.nnz())));
    a.set_values(own.data());
    EXPECT_TRUE(same_matrix(to_reference(a.local_rows()), to_reference(own)));
  });
}

TEST(Matrices, MultiplyInPlaceAndThroughViews) {
  on_groups([](const Group& group) {
    const Matrix whole = reference::gallery("convdiff7", 5);
    const auto a = group.spread<double>(whole);
    const auto both = zeros<double>({a.rows().count, 2});
    const Array<double> x = both(slice(), 1);
    x.assign(distributed::gallery::rhs(a.rows()));
    matmul(a, x, x);
    EXPECT_LE(reference::relative_error(group.whole(x),
                                        reference::multiply(whole, reference::gallery_rhs(125))),
              1e-15);
  });
}

TEST(Gallery, EachRankBuildsItsOwnRows) {
  on_groups([](const Group& group) {
    for (const std::string& name : sparse::gallery::names()) {
      // Several of fem15's shuffled runs, and of powerlaw's runs of draws, on each rank.
      const int n = name == "fem15" ? 41 : name == "powerlaw" ? 3001 : 7;
      const auto a = distributed::gallery::make(group.comm, name, n);
      const auto [first, count] = a.rows();
      EXPECT_EQ(a.rows(), distributed::even_share(group.comm, a.shape(0)));
      EXPECT_TRUE(
          same_matrix(to_reference(a.local_rows()),
                      to_reference(sparse::gallery::make(name, n)(slice(first, first + count)))))
          << name;
    }
  });
}

TEST(Placement, EvenSharesTileAndKeepNodesWhole) {
  on_groups([](const Group& group) {
    for (const int64_t total : {0, 1, 7 * 1001, 3 * 100'003, 8 * 12'347}) {
      const Range own = distributed::even_share(group.comm, total);
      const Vector ends = group.whole(Vector{static_cast<double>(own.first + own.count)});
      EXPECT_EQ(own.first, group.rank == 0 ? 0 : ends[group.rank - 1].real());
      EXPECT_EQ(ends.back().real(), total);
      EXPECT_LE(std::abs(own.count - total / group.size), 840);
      for (int64_t node = 1; node <= 8; ++node) {
        EXPECT_TRUE(total % node != 0 || own.count % node == 0);
      }
    }
    const Device device = distributed::device_for(group.comm);
    EXPECT_EQ(device,
              Device::current().is_cpu() ? Device::cpu() : Device::cuda(group.rank % gpu_count()));
  });
}

constexpr int64_t wide = 2'000'000'000;

// Each rank wants the second and the last column of the next. No vector of that length is made.
TEST(Plans, ReachPastThirtyTwoBits) {
  on_groups(
      [](const Group& group) {
        using detail::Halo;
        using detail::Numbering;
        const int64_t next = (group.rank + 1) % group.size * wide;
        std::vector<int64_t> columns{group.rank * wide + 5, next + 1, next + wide - 1};
        std::ranges::sort(columns);
        const Spread<double> a(group.comm, group.rank, {1, group.size * wide},
                               asarray<int64_t>({0, 3}), asarray(columns),
                               asarray<double>({1, 2, 3}),
                               {.columns = Range{group.rank * wide, wide}});
        EXPECT_EQ(a.local_rows().indices().to_vector(), columns);
        EXPECT_EQ(a.local_rows().data().to_vector(), (std::vector<double>{1, 2, 3}));

        const auto ranks = detail::mpi::ranks_of(group.comm);
        ranks->together([&] {
          const Halo halo(
              ranks, Numbering::covering(group.rank * wide, wide, {asarray(columns).untyped()}));
          EXPECT_EQ(halo.numbering().ghosts.to_vector(), (std::vector{next + 1, next + wide - 1}));
          EXPECT_EQ(Array<int32_t>(halo.wanted()).to_vector(), (std::vector<int32_t>{1, wide - 1}));
          EXPECT_EQ(halo.route().items_in(), 2);
        });
      },
      2);
}

TEST(Communicators, TheUsersMessagesAndHandleAreLeftAlone) {
  on_groups([](const Group& group) {
    Group own = group;
    MPI_Comm_dup(group.comm, &own.comm);
    int note = -1;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&note, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, own.comm, &request);
    const auto a = own.spread<double>(tridiagonal(40));
    const auto x = ones<double>(a.rows().count);
    matmul(a, x);
    MPI_Send(&group.rank, 1, MPI_INT, group.rank, 0, own.comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQ(note, group.rank);

    MPI_Comm_free(&own.comm);
    EXPECT_EQ(group.whole(matmul(a, x)), reference::multiply(tridiagonal(40), Vector(40, 1)));
  });
}

}  // namespace
