#include "multigrid/source.hpp"

#include <fmt/core.h>

#include <cusk/core/creation.hpp>
#include <cusk/internal/packed_state.hpp>

#include "base/projection.hpp"
#include "multigrid/coarsening/blocks.hpp"
#include "multigrid/coarsening/near_null.hpp"

namespace cusk::detail::amg {

namespace {

int find_own_block_size(const Source::Given& given, int64_t vectors) {
  if (given.sliced && given.sliced->block > 1) return given.sliced->block;
  const csr::Matrix a = own_block_of(given.a, given.halo);
  if (const int natural = natural_block_size(a); natural > 1) return natural;
  // A scalar diffusion's couplings add up to its diagonal at most.
  const int by_values =
      given.rows.mean_coupling > 1.02 ? cancelling_block_size(a, given.epsilon) : 1;
  const bool are_modes_of_a_solid = vectors == 6 && a.rows() % 3 == 0;
  return by_values == 1 && are_modes_of_a_solid ? 3 : by_values;
}

struct Vote {
  int64_t rows;
  int64_t block;
  friend Vote operator+(Vote a, Vote b) { return b.rows > a.rows ? b : a; }
};

// The rank with the most rows decides, unless the ranks would share a node.
int find_block_size(const Source::Given& given, int64_t vectors) {
  const Space space = space_of(given.halo);
  const int64_t rows = given.a.rows();
  const int64_t block =
      space.allreduce(Vote{rows, rows > 0 ? find_own_block_size(given, vectors) : 1}).block;
  return space.any(rows % block != 0) ? 1 : static_cast<int>(block);
}

}  // namespace

std::optional<SlicedRows> rows_of(const Slices& slices) {
  const auto rows = []<class Held>([[maybe_unused]] Held sliced) -> std::optional<SlicedRows> {
    if constexpr (std::is_pointer_v<Held>) {
      return SlicedRows{sliced->pattern, sliced->block, sliced->values.untyped()};
    }
    return std::nullopt;
  };
  return std::visit(rows, slices);
}

Source::Source(const Given& given, std::optional<int64_t> block_size,
               const linalg::NullSpace& vectors) {
  const csr::Matrix& a = given.a;
  if (!vectors.empty()) {
    const Projection space(vectors, dtype_of<double>(), a.rows(), a.device(), space_of(given.halo),
                           "near_null_space", most_near_null_vectors);
    if (space.count() > 0) vectors_ = Array<double>(space.basis()).transpose().copy();
  }
  block_ = block_size ? static_cast<int>(*block_size)
                      : find_block_size(given, vectors_ ? vectors_->shape(1) : 0);
  if (a.rows() % block_ != 0) {
    throw ShapeError(fmt::format("block_size is {}, which does not divide the matrix's {} rows",
                                 block_, a.rows()));
  }
  if (block_ == 1 || vectors_) return;
  const Decoupling decoupling = plan_decoupling(a, block_, given.halo);
  if (decoupling.is_plausible || block_size) {
    own_kind_ = decoupling.pattern;
  } else {
    block_ = 1;
  }
}

Finest Source::finest(const Given& given) {
  Finest finest{.a = own_kind_ ? decoupled(given.a, block_, *own_kind_, given.halo) : given.a,
                .sliced = given.sliced,
                .rows = given.rows,
                .null_pivots = NullPivots(std::max(given.epsilon, 4e-15), given.a.device()),
                .is_decoupled = own_kind_.has_value(),
                .halo = given.halo};
  const csr::Matrix& a = finest.a;
  if (!rescaling_) rescaling_ = plan_rescaling(a, given.is_symmetric, given.halo);
  if (rescaling_->is_needed()) {
    if (!scaling_) {
      scaling_ = {empty<double>(a.rows(), a.device()), empty<double>(a.rows(), a.device())};
    }
    const Scaling with_ghosts = given.halo == nullptr
                                    ? *scaling_
                                    : Scaling{empty<double>(a.columns(), a.device()),
                                              empty<double>(a.columns(), a.device())};
    finest.a = rescaled(a, *rescaling_, given.is_symmetric, with_ghosts.left, with_ghosts.right,
                        given.halo);
    scaling_->left.assign(with_ghosts.left(slice(a.rows())));
    scaling_->right.assign(with_ghosts.right(slice(a.rows())));
    finest.rows = survey_rows(a, space_of(given.halo));
  }
  if (!own_kind_ && !scaling_) return finest;

  const sparse::Csr<double> matrix(own_block_of(a, given.halo));
  if (packed_) {
    refresh(*packed_, matrix);
  } else {
    packed_.emplace(matrix);
  }
  const auto* sliced = std::get_if<SlicedMatrix<double>>(&packed_->state().storage);
  finest.sliced = sliced != nullptr ? rows_of(sliced) : std::nullopt;
  return finest;
}

std::optional<NearNullSpace> Source::take_vectors() {
  const auto vectors = std::exchange(vectors_, std::nullopt);
  if (!vectors) return std::nullopt;
  if (scaling_) scale_rows(scaling_->right, true, vectors->untyped(), vectors->untyped());
  return NearNullSpace{*vectors, block_};
}

}  // namespace cusk::detail::amg
