#include "precond/coupled/cells.hpp"

#include <algorithm>
#include <array>

#include "operator/graph.hpp"
#include "precond/coupled/fields.hpp"
#include "precond/coupled/looks.hpp"

namespace cusk::detail {
namespace cells {
namespace {

constexpr int most = most_unknowns_of_cell;
constexpr int most_layouts = 2 * (most - 1);
constexpr int64_t sampled_cells = 256;

// A longer row is a well's or a constraint's.
constexpr Position longest_row = 400;

// What one equation's entries in one kind's columns look like.
struct Stencil {
  float neighbours;  // Those that are not zero.
  float diffusion;   // From 0, to 1 where they share a sign, and the cell's own entry cancels them.
};

struct LookAtStencil {
  ScalarEntries a;
  int64_t rows;
  CellView layouts[most_layouts];
  Stencil* stencils;

  CUSK_HOST_DEVICE Stencil look(const CellView& cells, int64_t cell, int equation, int kind) const {
    const int32_t i = cells.unknown(cell, equation);
    const Position first = a.indptr[i];
    const Position last = a.indptr[i + 1];
    // Other ranks' columns come last, and their kinds are not known here.
    if (last == first || last - first > longest_row || a.indices[last - 1] >= rows) return {};
    double own = 0;
    double sum = 0;
    double size = 0;
    float count = 0;
    for (Position k = first; k < last; ++k) {
      const int32_t j = a.indices[k];
      const double value = cells.kind_of(j) == kind ? a.values[k].re : 0;
      const bool is_own = j == cells.unknown(cell, kind);
      (is_own ? own : sum) += value;
      size += is_own ? 0 : std::fabs(value);
      count += !is_own && value != 0 ? 1 : 0;
    }
    const double balance = -sum / own;
    const bool diffuses = std::fabs(sum) >= 0.5 * size && balance > 0 && balance < 1.5;
    return {count, diffuses ? static_cast<float>(lesser(balance, 1 / balance)) : 0};
  }

  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    const auto kind = static_cast<int>(item % most);
    const auto equation = static_cast<int>(item / most % most);
    const int64_t number = item / most / most % sampled_cells;
    const CellView& cells = layouts[item / most / most / sampled_cells];
    const bool exists = greater(kind, equation) < cells.block && cells.count > 0;
    stencils[item] =
        exists ? look(cells, static_cast<int64_t>(hash_of(number) % cells.count), equation, kind)
               : Stencil{};
  }
};

// One kind's columns, over the sampled cells of all ranks.
struct Evidence {
  double with_flux = 0, score = 0;
  std::array<double, most> diffusing{};  // By equation.

  friend Evidence operator+(Evidence a, const Evidence& b) {
    a.with_flux += b.with_flux;
    a.score += b.score;
    for (int equation = 0; equation < most; ++equation) {
      a.diffusing[equation] += b.diffusing[equation];
    }
    return a;
  }
};

// A saturation's fluxes come from upstream alone, and its storage term is larger.
Evidence evidence_for(int kind, const Stencil* stencils, const Space& space) {
  Evidence own;
  for (int64_t row = 0; row < sampled_cells * most; ++row) {
    const Stencil& stencil = stencils[row * most + kind];
    own.with_flux += stencil.neighbours > 0 ? 1 : 0;
    own.diffusing[row % most] += stencil.diffusion > 0 ? 1 : 0;
    own.score += stencil.neighbours * stencil.diffusion;
  }
  return space.allreduce(own);
}

struct Verdict {
  int pressure;
  bool is_reservoir;
};

Verdict judge(int block, const Stencil* stencils, const Space& space) {
  std::vector<Evidence> kinds(block);
  for (int kind = 0; kind < block; ++kind) kinds[kind] = evidence_for(kind, stencils, space);
  const auto best = std::ranges::max_element(kinds, {}, &Evidence::score);
  double diffusing = 0;
  for (const double count : best->diffusing) diffusing += count;
  // Species that each diffuse by themselves have no pressure among them.
  const auto driven = std::ranges::count_if(best->diffusing,
                                            [&](double count) { return count > 0.05 * diffusing; });
  const auto rivals = std::ranges::count_if(
      kinds, [&](const Evidence& kind) { return kind.score > 0.5 * best->score; });
  return {static_cast<int>(best - kinds.begin()),
          diffusing > 0.9 * best->with_flux && (driven > 1 || rivals == 1)};
}

// The k-th unknown of each field belongs to cell k.
std::optional<Cells> cells_of_fields(const Array<int32_t>& fields, const Space& space) {
  const int block = last_field(fields, space) + 1;
  if (block < 2 || block > most) return std::nullopt;
  const auto count = static_cast<int32_t>(fields.size() / block);
  const csr::Sorted sorted = csr::sort_keys(fields.copy().untyped(), block - 1);
  const std::vector<int64_t> starts =
      Array<int64_t>(csr::offsets_of(sorted.keys, block, csr::int64)).to_vector();
  bool is_uneven = false;
  for (int kind = 0; kind <= block; ++kind) {
    is_uneven = is_uneven || starts[kind] != int64_t{kind} * count;
  }
  if (space.any(is_uneven)) return std::nullopt;
  const Array<int32_t> table(sorted.order);
  return Cells{{block, count, 1, count, pointer(fields), pointer(table)}, 0, fields, table};
}

std::vector<Cells> layouts_for(const Operator& a, const linalg::SolverOptions& options) {
  if (const auto fields = given_fields(options.hints)) {
    if (auto cells = cells_of_fields(*fields, a.space())) return {*std::move(cells)};
  }
  std::vector<Cells> layouts;
  const int64_t rows = a.shape()[0];
  for (const bool by_kind : {false, true}) {
    for (int block = 2; block <= most; ++block) {
      if (options.precond_options.block_size.value_or(block) != block) continue;
      if (a.space().any(rows % block != 0)) continue;
      const auto count = static_cast<int32_t>(rows / block);
      layouts.push_back(
          {{block, count, by_kind ? 1 : block, by_kind ? greater(count, 1) : 1, nullptr, nullptr}});
    }
  }
  return layouts;
}

}  // namespace
}  // namespace cells

std::optional<Cells> find_cells(const MatrixInfo& a, const linalg::SolverOptions& options,
                                bool is_stated) {
  using namespace cells;
  std::optional<Cells>& known = a.finding<Cells>();
  if (known) return known;
  if (a.is_complex() || !(is_stated || may_be_coupled(a.row_survey()))) return std::nullopt;
  std::vector<Cells> layouts = layouts_for(a.given(), options);
  if (layouts.empty()) return std::nullopt;
  const csr::Matrix entries = a.with_narrow_indices()->entries();
  constexpr int64_t each = sampled_cells * most * most;
  const Buffer found(layouts.size() * each * sizeof(Stencil), entries.device());
  LookAtStencil look{ScalarEntries(entries), entries.rows(), {}, pointer_to<Stencil>(found)};
  std::ranges::transform(layouts, look.layouts, &Cells::view);
  std::vector<Stencil> stencils(layouts.size() * each);
  for_each(entries.device(), std::ssize(stencils), look, {128, 1});
  download(found, stencils.data(), found.size());
  for (std::size_t k = 0; k < layouts.size(); ++k) {
    const Verdict verdict = judge(layouts[k].view.block, &stencils[k * each], a.given().space());
    layouts[k].pressure = verdict.pressure;
    if (verdict.is_reservoir && (is_stated || !a.is_hermitian())) return known = layouts[k];
  }
  const bool has_block = layouts.front().kinds || options.precond_options.block_size;
  return is_stated && has_block ? std::optional(layouts.front()) : std::nullopt;
}

}  // namespace cusk::detail
