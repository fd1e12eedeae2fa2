#include "multigrid/coarsening/least_energy.hpp"

#include <cusk/internal/halo/shipping.hpp>
#include <cusk/internal/keep_entries.hpp>
#include <cusk/internal/short_product.hpp>

#include "base/halo/node_halo.hpp"
#include "multigrid/block_view.hpp"
#include "multigrid/coarsening/near_null.hpp"

namespace cusk::detail::amg {
namespace {

// A thin wall's bending needs this many. More gain nothing.
constexpr int minimization_steps = 4;

// A node interpolates from the aggregates that pull on it with this share of the strongest pull.
constexpr double least_pull = 0.15;

// `pulls` is the node matrix times the aggregates, so the node's own has the diagonal's one too.
struct IsPulled {
  CsrEntries pulls;
  const int32_t* aggregates;

  CUSK_HOST_DEVICE double pull(int64_t node, int64_t k) const {
    return (pulls.indices[k] == aggregates[node] ? 1 : 0) - pulls.values[k];
  }
  CUSK_HOST_DEVICE bool operator()(int64_t node, int64_t aggregate, int64_t k) const {
    double strongest = 0;
    for (Position n = pulls.indptr[node]; n < pulls.indptr[node + 1]; ++n) {
      strongest = greater(strongest, pull(node, n));
    }
    return aggregate == aggregates[node] ||
           (aggregates[node] >= 0 && pull(node, k) >= least_pull * strongest);
  }
};

struct Widen {
  BlockGraph p, t;
  const double* tentative;
  double* values;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const BlockGraph::Row own = t.row(i / t.height);
    const int64_t start = own.at(own.first, static_cast<int>(i % t.height));
    p.each_entry(i, lanes, [&](int64_t k, int32_t j) {
      const bool is_own = j / t.width == t.indices[own.first];
      values[k] = is_own ? tentative[start + j % t.width] : 0;
    });
  }
};

// A row of P may change only at right angles to the columns of U, which stacks the coarse vectors
// of the aggregates in that row. `Vectors` is their count, or zero if that is known at run time.
template <int Vectors>
struct Constraints {
  static constexpr int most = Vectors > 0 ? Vectors : most_near_null_vectors;
  BlockGraph p;
  const double* coarse;
  double* factors;  // Cholesky's, of each node's U^T U, with the inverses of their diagonals.

  CUSK_HOST_DEVICE int count() const { return Vectors > 0 ? Vectors : p.width; }

  // Calls `work(column of the block, row of U)`.
  template <class Work>
  CUSK_HOST_DEVICE void each_row_of_u(Position k, const Work& work) const {
    const double* u = coarse + int64_t{p.indices[k]} * count() * count();
    for (int c = 0; c < count(); ++c) work(c, u + c * count());
  }

  CUSK_HOST_DEVICE void factor(int64_t node) const {
    const int m = count();
    double gram[most][most] = {};  // NOLINT(modernize-avoid-c-arrays): device code
    for (Position k = p.indptr[node]; k < p.indptr[node + 1]; ++k) {
      each_row_of_u(k, [&](int /*c*/, const double* u) {
        for (int i = 0; i < m; ++i) {
          for (int j = 0; j <= i; ++j) gram[i][j] += u[i] * u[j];
        }
      });
    }
    for (int i = 0; i < m; ++i) {
      for (int j = 0; j <= i; ++j) {
        double rest = gram[i][j];
        for (int s = 0; s < j; ++s) rest -= gram[i][s] * gram[j][s];
        // A vector that depends on the earlier ones adds no constraint.
        gram[i][j] = j < i                       ? rest * gram[j][j]
                     : rest > 1e-14 * gram[i][i] ? 1 / std::sqrt(rest)
                                                 : 0;
        factors[(node * m + i) * m + j] = gram[i][j];
      }
    }
  }

  // Removes from row `r` of a node its part in U's columns.
  CUSK_HOST_DEVICE void project(int64_t node, int r, double* values) const {
    const int m = count();
    const BlockGraph::Row row = p.row(node);
    const double* l = factors + node * m * m;
    double y[most] = {};  // NOLINT(modernize-avoid-c-arrays): device code
    for (Position k = row.first; k < row.last; ++k) {
      each_row_of_u(k, [&](int c, const double* u) {
        const double value = values[row.at(k, r) + c];
        for (int i = 0; i < m; ++i) y[i] += value * u[i];
      });
    }
    for (int i = 0; i < m; ++i) {
      for (int s = 0; s < i; ++s) y[i] -= l[i * m + s] * y[s];
      y[i] *= l[i * m + i];
    }
    for (int i = m; i-- > 0;) {
      for (int s = i + 1; s < m; ++s) y[i] -= l[s * m + i] * y[s];
      y[i] *= l[i * m + i];
    }
    for (Position k = row.first; k < row.last; ++k) {
      each_row_of_u(k, [&](int c, const double* u) {
        double part = 0;
        for (int i = 0; i < m; ++i) part += y[i] * u[i];
        values[row.at(k, r) + c] -= part;
      });
    }
  }
};

template <int Vectors>
struct FactorConstraints : Constraints<Vectors> {
  CUSK_HOST_DEVICE void operator()(int64_t node) const { this->factor(node); }
};

template <int Vectors>
struct ProjectRow : Constraints<Vectors> {
  double* values;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    this->project(i / this->p.height, static_cast<int>(i % this->p.height), values);
  }
};

// CG's vectors are matrices with P's pattern. `gradient` and `image` are projected products with A.
struct Descent {
  BlockGraph p;
  Reals m;
  double scale;
  double *values, *gradient, *direction;
  const double* image;
  double length;

  // The preconditioner, for A without its scale.
  CUSK_HOST_DEVICE double weight(int64_t i) const { return scale / m[i]; }
};

// Moves along the direction, if there is one, and returns the gradient's weighted square.
struct TakeStep : Descent {
  CUSK_HOST_DEVICE double operator()(int64_t i, const Lanes& lanes) const {
    double square = 0;
    p.each_entry(i, lanes, [&](int64_t k, int32_t /*j*/) {
      if (image != nullptr) {
        values[k] += length * direction[k];
        gradient[k] += length * image[k];
      }
      square += gradient[k] * weight(i) * gradient[k];
    });
    return square;
  }
};

struct TurnDirection : Descent {
  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    p.each_entry(i, lanes, [&](int64_t k, int32_t /*j*/) {
      direction[k] = (length != 0 ? length * direction[k] : 0) - weight(i) * gradient[k];
    });
  }
};

struct Curvature {
  const double *direction, *image;
  CUSK_HOST_DEVICE double operator()(int64_t k) const { return direction[k] * image[k]; }
};

template <class Work>
void with_vector_count(int count, const Work& work) {
  if (count == 6) return work(std::integral_constant<int, 6>{});
  work(std::integral_constant<int, 0>{});
}

class LeastEnergy final : public Interpolation {
 public:
  LeastEnergy(const BlockPattern& a, const Halo* halo, Tentative tentative,
              const csr::Pattern& pattern, const Halo* columns)
      : space_(space_of(halo)),
        t_(std::move(tentative)),
        p_{pattern, a.height, t_.pattern.width},
        coarse_(with_ghosts(columns, t_.coarse_vectors)),
        transpose_(p_) {
    if (p_.nodes.nnz() > t_.pattern.nodes.nnz() || space_.is_distributed()) {
      plan_minimization(a, halo, columns);
    }
  }

  Operators operators(const LevelMatrix& fine) override {
    const csr::Matrix p{scalar_pattern(p_), allocate(dtype_of<double>(), p_.nnz(), device())};
    for_each_row(teams_for(p_),
                 Widen{BlockGraph(p_), BlockGraph(t_.pattern), csr::values_in<double>(t_.values),
                       csr::values_out<double>(p.data)});
    if (product_) minimize(fine, p.data);
    return {p, transpose_.of(p.data)};
  }

  Blocks blocks() const override { return {p_.height, p_.width}; }
  bool is_orthonormal() const override { return true; }

  std::size_t plan_bytes() const override {
    return sizeof(double) * (t_.pattern.nnz() + coarse_.size()) +
           4 * sizeof(int32_t) * p_.nodes.nnz();
  }

 private:
  Device device() const { return p_.nodes.device(); }

  void plan_minimization(const BlockPattern& a, const Halo* halo, const Halo* columns) {
    BlockPattern with_ghost_rows = p_;
    if (halo != nullptr) {
      const csr::Matrix own{scalar_pattern(p_), zeros<double>(p_.nnz(), device()).untyped()};
      fetch_.emplace(*halo, LocalRows{own, columns->numbering()}, Fetch::Columns::known);
      with_ghost_rows = blocks_of(fetch_->extended(own.data), p_.height, p_.width);
    }
    product_.emplace(a, with_ghost_rows, p_.nodes);
  }

  void minimize(const LevelMatrix& fine, const UntypedArray& values) const {
    const int64_t nodes = p_.nodes.rows();
    const auto factors = empty<double>(nodes * p_.width * p_.width, device());
    with_vector_count(p_.width, [&]<int Vectors>(std::integral_constant<int, Vectors>) {
      const Constraints<Vectors> constraints{BlockGraph(p_), pointer(coarse_), pointer(factors)};
      for_each(device(), nodes, FactorConstraints<Vectors>{constraints}, {128, 1});
      descend(fine, values, [&](const UntypedArray& x) {
        UntypedArray image = product_->compute(fine.a.data, fetch_ ? fetch_->extended(x).data : x);
        for_each(device(), nodes * p_.height,
                 ProjectRow<Vectors>{constraints, csr::values_out<double>(image)}, {128, 1});
        return image;
      });
    });
  }

  void descend(const LevelMatrix& fine, const UntypedArray& values,
               const std::function<UntypedArray(const UntypedArray&)>& multiply) const {
    const UntypedArray gradient = multiply(values);
    const UntypedArray direction = allocate(values.dtype, values.shape, device());
    Descent state{BlockGraph(p_),
                  Reals(fine.m),
                  fine.scale,
                  csr::values_out<double>(values),
                  csr::values_out<double>(gradient),
                  csr::values_out<double>(direction),
                  nullptr,
                  0};
    const auto take_step = [&] {
      return space_.allreduce(sum_rows_on_host(teams_for(p_), TakeStep{state}));
    };
    double square = take_step();
    for (int step = 0; step < minimization_steps; ++step) {
      for_each_row(teams_for(p_), TurnDirection{state});
      const UntypedArray image = multiply(direction);
      state.image = csr::values_in<double>(image);
      state.length = square / space_.allreduce(sum_on_host(
                                  device(), p_.nnz(), Curvature{state.direction, state.image}));
      // Either P is at its minimum, or A is not definite and there is none.
      if (!std::isfinite(state.length) || state.length <= 0) return;
      const double before = std::exchange(square, take_step());
      state.length = square / before;
      // Beyond this, the gradient is the rounding of the projection.
      if (!(state.length > 1e-12)) return;
    }
  }

  Space space_;
  Tentative t_;
  BlockPattern p_;
  Array<double> coarse_;  // With the ghosts' rows.
  BlockTranspose transpose_;
  std::optional<Fetch> fetch_;
  std::optional<BlockProduct> product_;
};

csr::Pattern pulled_aggregates(const csr::Matrix& graph, const Aggregates& aggregates) {
  const csr::Pattern members = membership(aggregates, graph.columns(), graph.columns());
  const csr::Matrix sums{members, ones<double>(members.nnz(), graph.device()).untyped()};
  const csr::Matrix pulls = csr::ShortProduct(graph, sums).compute(graph, sums);
  return csr::keep_entries(pulls, IsPulled{CsrEntries(pulls), pointer(aggregates.of_rows)}).pattern;
}

}  // namespace

Transfer least_energy_transfer(const LevelMatrix& fine, const Halo* halo, const csr::Matrix& graph,
                               const Halo* nodes, Aggregates aggregates, bool is_smoothed) {
  const NearNullSpace& given = fine.near_null.value();
  const BlockPattern a{csr::retained(graph), given.block, given.block};
  const Tentative fit = fit_vectors(fine.a, a, aggregates, given.vectors, fine.scale);
  const int vectors = fit.pattern.width;
  const auto groups = share_groups(nodes, aggregates.of_rows, aggregates.count);
  if (groups) aggregates.count = groups->numbering().size();
  auto columns = halo_of_unknowns(halo_or_null(groups), vectors);
  const csr::Pattern pattern = is_smoothed ? pulled_aggregates(graph, aggregates)
                                           : membership(aggregates, graph.rows(), graph.rows());
  auto p = std::make_unique<LeastEnergy>(a, halo, fit, pattern, halo_or_null(columns));
  return {std::move(p), std::move(columns), NearNullSpace{fit.coarse_vectors, vectors}};
}

}  // namespace cusk::detail::amg
