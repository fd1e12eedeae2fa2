#include "multigrid/source/nodes.hpp"

#include <cusk/internal/packed_state.hpp>

#include "base/halo/node_halo.hpp"
#include "base/halo/positions.hpp"
#include "multigrid/coarsening/blocks.hpp"
#include "multigrid/source/species.hpp"
#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

// How a matrix numbers the unknowns of its nodes.
enum class Order : std::int64_t {
  by_node,
  by_kind,  // All nodes' first unknowns, then their second ones, and so on.
  by_runs,  // By node, but some nodes lack some unknowns.
};

struct Finding {
  int64_t rows;
  int64_t block = 1;
  Order order = Order::by_node;
  bool has_species = false;

  // Across ranks, the one with the most rows decides.
  friend Finding operator+(Finding a, Finding b) { return b.rows > a.rows ? b : a; }
};

// Whether a node's rows reach the same nodes within their own kind, and the other kinds there too.
struct IsNumberedByKind {
  CsrGraph a;
  int block;
  int32_t stride;
  Sample nodes;

  CUSK_HOST_DEVICE int64_t operator()(int64_t number) const {
    uint64_t of_first = 0;
    uint32_t coupled_kinds = 1;
    for (int kind = 0; kind < block; ++kind) {
      const int64_t i = nodes[number] + int64_t{kind} * stride;
      uint64_t reach = 0;
      for (Position k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
        const int32_t node = a.indices[k] % stride;
        if (a.indices[k] / stride == kind) {
          reach += hash_of(node);
        } else if (kind == 0 && node != nodes[number] && a.find(i, node) >= 0) {
          coupled_kinds |= 1U << (a.indices[k] / stride);
        }
      }
      if (coupled_kinds != (1U << block) - 1 || (kind > 0 && reach != of_first)) return 0;
      of_first = reach;
    }
    return 1;
  }
};

// A node's rows have one pattern, if the zeros within its blocks are stored.
struct Runs {
  CsrGraph a;

  CUSK_HOST_DEVICE bool continues(int64_t i) const {
    const Position length = a.indptr[i + 1] - a.indptr[i];
    if (i == 0 || a.indptr[i] - a.indptr[i - 1] != length) return false;
    for (Position k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
      if (a.indices[k] != a.indices[k - length]) return false;
    }
    return true;
  }
};

struct RunCounts {
  int64_t continued = 0, starts = 0, unaligned_starts = 0;
  friend CUSK_HOST_DEVICE RunCounts operator+(RunCounts a, RunCounts b) {
    return {a.continued + b.continued, a.starts + b.starts,
            a.unaligned_starts + b.unaligned_starts};
  }
};

struct CountRuns : Runs {
  Sample sample;
  int block;

  CUSK_HOST_DEVICE RunCounts operator()(int64_t number) const {
    const int64_t i = sample[number];
    // A Dirichlet row may have been cut down to its diagonal entry.
    if (a.indptr[i + 1] - a.indptr[i] <= 1) return {};
    return continues(i) ? RunCounts{1} : RunCounts{0, 1, i % block != 0 ? 1 : 0};
  }
};

struct StartsRun : Runs {
  CUSK_HOST_DEVICE bool operator()(int64_t i) const { return !continues(i); }
};

struct StartsLabel {
  const int32_t* sorted;
  CUSK_HOST_DEVICE bool operator()(int64_t k) const { return k == 0 || sorted[k] != sorted[k - 1]; }
};

// The unknowns in the order of their nodes, and where each node starts among them.
struct Groups {
  const int32_t* starts;
  int64_t count, unknowns;
  csr::Indices order;

  CUSK_HOST_DEVICE int size(int64_t node) const {
    return static_cast<int>((node + 1 < count ? starts[node + 1] : unknowns) - starts[node]);
  }
  CUSK_HOST_DEVICE int64_t unknown(int64_t node, int n) const {
    return order.or_identity(starts[node] + n);
  }
};

struct SizeOfGroup : Groups {
  CUSK_HOST_DEVICE Largest<double> operator()(int64_t node) const {
    return {static_cast<double>(size(node))};
  }
};

// Two neighbouring nodes can have one pattern.
struct SplitsRun : Groups {
  int block;
  CUSK_HOST_DEVICE bool operator()(int64_t i) const {
    return (i - starts[lower_bound(starts, 0, count, i + 1) - 1]) % block == 0;
  }
};

// Returns 1 if the fields do not tell the node's unknowns apart.
struct PlaceByField : Groups {
  const int32_t* fields;
  int block;
  int32_t* slots;

  CUSK_HOST_DEVICE int64_t operator()(int64_t node) const {
    uint64_t taken = 0;
    for (int n = 0; n < size(node); ++n) {
      const int kind = fields != nullptr ? fields[unknown(node, n)] : n;
      if (kind >= block || ((taken >> kind) & 1) != 0) return 1;
      taken |= uint64_t{1} << kind;
      slots[unknown(node, n)] = static_cast<int32_t>(node * block + kind);
    }
    return 0;
  }
};

// A row's entries in the columns of its own kind pull against the diagonal, and those of another
// kind cancel. So an incomplete node takes the kinds, in rising order, that pull hardest.
struct InferKinds : Groups {
  CsrEntries a;
  int block;
  const int32_t* in_turn;
  int32_t* slots;

  CUSK_HOST_DEVICE double pull(int64_t i, int kind) const {
    double sum = 0;
    for (Position k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
      const int32_t j = a.indices[k];
      if (j < unknowns && in_turn[j] % block == kind && size(in_turn[j] / block) == block) {
        sum -= a.values[k];
      }
    }
    return sum / a.values[a.find(i, i)];
  }

  // One row's sums are noisy, but its neighbours on a support mostly lack the same unknowns.
  CUSK_HOST_DEVICE double shared_pull(int64_t i, int kind) const {
    double sum = 0;
    for (Position k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
      const int32_t j = a.indices[k];
      if (j < unknowns && in_turn[j] % block == in_turn[i] % block &&
          size(in_turn[j] / block) == size(in_turn[i] / block)) {
        sum += pull(j, kind);
      }
    }
    return sum;
  }

  CUSK_HOST_DEVICE void operator()(int64_t node) const {
    const int present = size(node);
    for (int n = 0, least = 0; n < present; ++n) {
      const int64_t i = unknown(node, n);
      int best = least;
      for (int kind = least + 1; kind <= block - present + n; ++kind) {
        if (shared_pull(i, kind) > shared_pull(i, best)) best = kind;
      }
      slots[i] = static_cast<int32_t>(node * block + best);
      least = best + 1;
    }
  }
};

struct PlaceByKind {
  int64_t stride;
  int block;
  int32_t* slots;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    slots[i] = static_cast<int32_t>(i % stride * block + i / stride);
  }
};

struct TakePoint {
  const double* points;
  const int32_t* places;
  int64_t dimensions;
  double* taken;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    taken[k] = points[places[k / dimensions] * dimensions + k % dimensions];
  }
};

Groups groups_of(const UntypedArray& starts, int64_t unknowns, csr::Indices order = {}) {
  return {csr::values_in<int32_t>(starts), starts.size(), unknowns, order};
}

Array<int32_t> slots_by_inference(const csr::Matrix& a, const Groups& groups, int block) {
  const auto in_turn = empty<int32_t>(a.rows(), a.device());
  auto slots = empty<int32_t>(a.rows(), a.device());
  sum_on_host(a.device(), groups.count, PlaceByField{groups, nullptr, block, pointer(in_turn)});
  for_each(a.device(), groups.count,
           InferKinds{groups, CsrEntries(a), block, pointer(in_turn), pointer(slots)});
  return slots;
}

bool is_numbered_by_kind(const csr::Matrix& a, int block) {
  if (a.rows() % block != 0) return false;
  const Sample nodes(a.rows() / block);
  const IsNumberedByKind test{CsrGraph(a), block, static_cast<int32_t>(a.rows() / block), nodes};
  return 2 * sum_on_host(a.device(), nodes.count, test) > nodes.count;
}

std::optional<Finding> look_for_species(const csr::Matrix& a, const RowSurvey& rows) {
  // Where every row is dominant, a scalar coarsening copes.
  if (rows.is_surely_symmetric || rows.largest_coupling <= 1.02) return std::nullopt;
  const auto species = find_species(a);
  if (!species) return std::nullopt;
  return Finding{a.rows(), species->count,
                 species->is_numbered_by_kind ? Order::by_kind : Order::by_node, true};
}

// `points` is the count of the coordinates' rows, or zero.
Finding look_at_own_rows(const NodeClues& clues, int64_t points) {
  const int64_t rows = clues.a.rows();
  // A system would need a vector for each kind of unknown.
  if (rows == 0 || clues.vectors == 1) return {rows};
  const csr::Matrix a = own_block_of(clues.a, clues.halo);
  if (const int64_t block = points > 0 && rows % points == 0 ? rows / points : 0;
      block > 1 && block <= max_block) {
    const bool is_by_kind = clues.packed_block != block && natural_block_size(a) != block &&
                            is_numbered_by_kind(a, static_cast<int>(block));
    return {rows, block, is_by_kind ? Order::by_kind : Order::by_node};
  }
  if (clues.packed_block > 1) return {rows, clues.packed_block};
  if (const int natural = natural_block_size(a); natural > 1) return {rows, natural};
  if (const auto species = look_for_species(a, clues.rows)) return *species;
  // A scalar diffusion's couplings add up to its diagonal at most.
  const bool may_be_system = clues.rows.mean_coupling > 1.02 && points != rows;
  const int otherwise = clues.vectors == 6 && rows % 3 == 0 ? 3 : 1;
  if (!may_be_system) return {rows, otherwise};
  for (const int block : {6, 3, 2}) {
    if (is_numbered_by_kind(a, block)) return {rows, block, Order::by_kind};
  }
  const Sample sample(rows);
  const auto count_runs = [&](int block) {
    return sum_on_host(a.device(), sample.count, CountRuns{{CsrGraph(a)}, sample, block});
  };
  const RunCounts runs = count_runs(1);
  // The mean length of a run, where incomplete nodes are the likelier cause of a fraction.
  const int64_t block = (4 * runs.continued + 7 * runs.starts) / (4 * runs.starts + 1);
  if (block > 1 && block <= max_block &&
      (rows % block != 0 ||
       20 * count_runs(static_cast<int>(block)).unaligned_starts > runs.starts)) {
    // Whole nodes have uneven runs too, if their zeros were dropped.
    const int whole = cancelling_block_size(a, clues.epsilon, 0.8);
    return whole > 1 ? Finding{rows, whole} : Finding{rows, block, Order::by_runs};
  }
  const int by_values = cancelling_block_size(a, clues.epsilon, 0.25);
  return {rows, by_values > 1 ? by_values : otherwise};
}

Nodes nodes_from_matrix(const NodeClues& clues, std::optional<int64_t> block_size, int64_t points) {
  const csr::Matrix& a = clues.a;
  const Device device = a.device();
  const Space space = space_of(clues.halo);
  const Finding found = block_size ? Finding{a.rows(), *block_size}
                                   : space.allreduce(look_at_own_rows(clues, points));
  const auto block = static_cast<int>(found.block);
  if (found.order == Order::by_runs) {
    const UntypedArray runs = positions_where(device, a.rows(), StartsRun{{CsrGraph(a)}});
    const UntypedArray starts =
        positions_where(device, a.rows(), SplitsRun{groups_of(runs, a.rows()), block});
    // Runs of mixed lengths are the edges and faces of a scalar's high-order elements.
    if (space.allreduce(4 * starts.size() * block - 5 * a.rows()) > 0) return {1, a.rows()};
    return {block, starts.size(), slots_by_inference(a, groups_of(starts, a.rows()), block)};
  }
  if (block_size && a.rows() % block != 0) {
    throw ShapeError("block_size is " + std::to_string(block) +
                     ", which does not divide the matrix's " + std::to_string(a.rows()) + " rows");
  }
  // Ranks that share a node would each have to take part of it.
  if (block > 1 && space.any(a.rows() % block != 0)) return {1, a.rows()};
  Nodes nodes{
      .block = block, .count = a.rows() / block, .is_certain = block_size || found.has_species};
  if (found.order == Order::by_kind) {
    nodes.slots = empty<int32_t>(a.rows(), device);
    for_each(device, a.rows(), PlaceByKind{nodes.count, block, pointer(*nodes.slots)});
  }
  return nodes;
}

std::optional<UntypedArray> array_in(const linalg::Hints& hints, const char* name) {
  return hints.contains(name) ? hints.at(name).array() : std::nullopt;
}

// `numbers` count the rows of all ranks' points.
Array<double> points_at(const Array<double>& points, const UntypedArray& numbers,
                        const Halo* halo) {
  std::optional<Halo> owners;
  if (halo != nullptr) {
    const int64_t own = points.shape(0);
    owners.emplace(halo->ranks(),
                   Numbering::covering(halo->ranks()->items_before(own), own, {numbers}));
  }
  const Array<double> within_reach = with_ghosts(halo_or_null(owners), points);
  const UntypedArray places = owners ? owners->numbering().local(numbers) : numbers;
  auto taken = empty<double>({numbers.size(), points.shape(1)}, points.device());
  for_each(points.device(), taken.size(),
           TakePoint{pointer(within_reach), csr::values_in<int32_t>(places), points.shape(1),
                     pointer(taken)});
  return taken;
}

std::optional<Nodes> nodes_from_hint(const NodeClues& clues, const linalg::Hints& hints) {
  const csr::Matrix& a = clues.a;
  const Device device = a.device();
  const Space space = space_of(clues.halo);
  const csr::Sorted sorted =
      csr::sort_keys(copy(array_in(hints, "nodes").value(), device), INT32_MAX);
  const UntypedArray starts =
      positions_where(device, a.rows(), StartsLabel{csr::values_in<int32_t>(sorted.keys)});
  const Groups groups = groups_of(starts, a.rows(), csr::to_read(sorted.order));
  const double largest =
      space.largest(sum_on_host(device, groups.count, SizeOfGroup{groups}).value);
  if (largest < 2 || largest > max_block) return std::nullopt;
  Nodes nodes{.block = static_cast<int>(largest),
              .count = groups.count,
              .slots = empty<int32_t>(a.rows(), device),
              .is_certain = true,
              .used = {"nodes"}};
  const auto fields = array_in(hints, "fields");
  if (fields && !space.any(sum_on_host(device, groups.count,
                                       PlaceByField{groups, csr::values_in<int32_t>(*fields),
                                                    nodes.block, pointer(*nodes.slots)}) > 0)) {
    nodes.used.emplace_back("fields");
  } else {
    nodes.slots = slots_by_inference(a, groups, nodes.block);
  }
  if (const auto points = array_in(hints, "coordinates"); points && !hints.contains("gradient")) {
    nodes.coordinates = points_at(Array<double>(*points), taken(sorted.keys, starts), clues.halo);
  }
  return nodes;
}

}  // namespace

Nodes find_nodes(const NodeClues& clues, const linalg::SolverOptions& options) {
  const linalg::Hints& hints = options.hints;
  const std::optional<int64_t> block_size = options.precond_options.block_size;
  std::optional<Nodes> nodes =
      hints.contains("nodes") && !block_size ? nodes_from_hint(clues, hints) : std::nullopt;
  if (!nodes) {
    const auto points = hints.contains("nodes") || hints.contains("gradient")
                            ? std::nullopt
                            : array_in(hints, "coordinates");
    nodes = nodes_from_matrix(clues, block_size, points ? points->shape[0] : 0);
    if (points && !space_of(clues.halo).any(points->shape[0] != nodes->count)) {
      nodes->coordinates = Array<double>(*points);
    }
  }
  if (nodes->coordinates) {
    const int64_t dimensions = nodes->coordinates->shape(1);
    const bool is_shell = dimensions == 3 && nodes->block == 6;
    if (nodes->block != dimensions && !is_shell) nodes->coordinates.reset();
  }
  return *std::move(nodes);
}

}  // namespace cusk::detail::amg
