#include <optional>
#include <sstream>

#include "core/counting.hpp"
#include "support/checks.hpp"

namespace {

using namespace cusk;

TEST(Graph, RunsNothingUntilReplayedAndThenReadsTheArraysAnew) {
  const auto a = counting(5);
  const auto b = zeros<std::int64_t>(5);
  const Graph shift = Graph::record([&] {
    b.assign(a);
    a(slice(1, none)) = a(slice(-1));
  });
  EXPECT_EQ(b.to_vector(), Integers(5, 0));
  shift.replay(2);
  EXPECT_EQ(a.to_vector(), (Integers{0, 0, 0, 1, 2}));
  EXPECT_EQ(b.to_vector(), (Integers{0, 0, 1, 2, 3}));
  a.assign(7);
  shift.replay();
  EXPECT_EQ(b.to_vector(), Integers(5, 7));
  EXPECT_ERROR(ValueError, "-1 times", shift.replay(-1));
}

TEST(Graph, KeepsItsArraysAndAllocatesNothingInAReplay) {
  const auto target = zeros<std::int64_t>(1000);
  const std::size_t before = memory_stats().bytes_in_use;
  {
    auto source = counting(1000);
    const Graph graph = Graph::record([&] {
      for (int i = 0; i < 20; ++i) target.assign(source.copy());
    });
    source.reset();
    const auto other = full<std::int64_t>(1000, -1);
    const MemoryStats recorded = memory_stats();
    EXPECT_EQ(recorded.bytes_in_use, before + 3 * target.nbytes()) << "one temporary serves all";
    graph.replay(3);
    EXPECT_EQ(memory_stats().allocations, recorded.allocations);
  }
  EXPECT_EQ(target.to_vector(), count_to(1000));
  EXPECT_EQ(memory_stats().bytes_in_use, before);
}

TEST(Graph, RefusesWhatWouldReplayWronglyAndLeavesTheDeviceUsable) {
  auto a = counting(3);
  auto b = counting(3);
  const Graph empty_graph = Graph::record([] {});
  empty_graph.replay();
  EXPECT_ERROR(ValueError, "on the host", Graph::record([&] { a(0).item(); }));
  EXPECT_ERROR(ValueError, "from the host", Graph::record([&] { counting(3); }));
  EXPECT_ERROR(ValueError, "rebinding", Graph::record([&] { a = b.copy(); }));
  EXPECT_ERROR(ValueError, "rebinding", Graph::record([&] { swap(a, b); }));
  EXPECT_ERROR(ValueError, "rebinding", Graph::record([&] { std::swap(a, b); }));
  std::optional<Array<std::int64_t>> held = a;
  EXPECT_ERROR(ValueError, "rebinding", Graph::record([&] { held.emplace(b.copy()); }));
  EXPECT_ERROR(ValueError, "waiting", Graph::record([] { Stream::current().synchronize(); }));
  EXPECT_ERROR(ValueError, "another recording", Graph::record([] { Graph::record([] {}); }));
  EXPECT_ERROR(ValueError, "replaying", Graph::record([&] { empty_graph.replay(); }));
  EXPECT_EQ(a.copy().to_vector(), count_to(3));

  const Graph inner_rebinding = Graph::record([&] {
    Array<std::int64_t> inner = a;
    inner = inner(slice(none, none, -1)).copy();
    b.assign(inner);
  });
  inner_rebinding.replay();
  EXPECT_EQ(b.to_vector(), (Integers{2, 1, 0}));
}

TEST(Graph, RefusesABlockThatSwapsContainersOrPointers) {
  const auto both = zeros<std::int64_t>({2, 3});
  for (auto [now, next] : {std::pair{std::vector{counting(3)}, std::vector{zeros<std::int64_t>(3)}},
                           std::pair{std::vector{both(0)}, std::vector{both(1)}}}) {
    now[0].assign(counting(3));
    const auto shift = [](const auto& from, const auto& to) {
      to[0].assign(from[0].copy());
      to[0](slice(1, none)) = from[0](slice(-1));
    };
    const auto step = [&shift, &from = now, &to = next] {
      shift(from, to);
      std::swap(from, to);
    };
    EXPECT_ERROR(ValueError, "swapping containers", Graph::record(step));
    auto* first = &now;
    auto* second = &next;
    EXPECT_ERROR(ValueError, "swapping containers", Graph::record([&] {
                   shift(*first, *second);
                   std::swap(first, second);
                 }));
    Graph::record([&] {
      step();
      step();
    }).replay();
    EXPECT_EQ(now[0].to_vector(), (Integers{0, 0, 0}));
    EXPECT_EQ(next[0].to_vector(), (Integers{0, 0, 1}));
  }
}

TEST(Graph, RefusesABlockThatChangesAScalarWhichItUses) {
  const auto a = zeros<std::int64_t>(2);
  std::int64_t calls = 0;
  EXPECT_ERROR(ValueError, "0-d array", Graph::record([&] { a.assign(++calls); }));
  Graph::record([&] {
    ++calls;
    a.assign(5);
  }).replay();
  EXPECT_EQ(a.to_vector(), (Integers{5, 5}));
}

TEST(Graph, FillsTheArraysAndViewsThatItsBlockHandsOut) {
  const auto a = counting(3);
  std::vector<Array<std::int64_t>> made;
  Graph::record([&] { made.push_back(a.copy()); }).replay();
  ASSERT_EQ(made.size(), 1);
  EXPECT_EQ(made[0].to_vector(), count_to(3));

  std::optional<Array<std::int64_t>> view;
  Graph::record([&] {
    view = a(slice(1, none));
    view->assign(7);
  }).replay();
  EXPECT_EQ(a.to_vector(), (Integers{0, 7, 7}));
}

TEST(Graph, ListsItsStepsAndBranches) {
  const auto source = counting(4);
  const auto both = zeros<std::int64_t>(4);
  const auto side = zeros<std::int64_t>(4);
  const Stream other;
  const Graph graph = Graph::record([&] {
    both.assign(source);
    {
      const StreamScope on(other);
      side.assign(source(slice(none, none, -1)));
    }
    both(slice(2)) = side(slice(2));
  });
  std::ostringstream text;
  text << graph;
  EXPECT_EQ(text.str(), "0: copy (4,)\n1: copy (4,); on stream 1\n2: copy (2,); after 0, 1\n");
  EXPECT_EQ(graph.size(), 3);
  EXPECT_TRUE(support::contains(graph.to_dot(), "2 [label=\"copy (2,)\"];\n  0 -> 2;\n  1 -> 2;"));
  graph.replay();
  EXPECT_EQ(both.to_vector(), (Integers{3, 2, 2, 3}));
}

}  // namespace
