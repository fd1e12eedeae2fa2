#include "amg/source.hpp"

#include <fmt/core.h>

#include <cusk/core/creation.hpp>
#include <cusk/internal/packed_state.hpp>

#include "amg/blocks.hpp"
#include "amg/near_null.hpp"
#include "operator/projection.hpp"

namespace cusk::detail::amg {

namespace {

int find_own_block_size(const Source::Given& given, int64_t vectors) {
  if (given.sliced && given.sliced->block > 1) return given.sliced->block;
  const csr::Matrix a = own_block_of(given.a, given.others);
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
  const Space space = space_of(given.others);
  const int64_t rows = given.a.rows();
  const int64_t block =
      space.allreduce(Vote{rows, rows > 0 ? find_own_block_size(given, vectors) : 1}).block;
  return space.any(rows % block != 0) ? 1 : static_cast<int>(block);
}

}  // namespace

Source::Source(const Given& given, std::optional<int64_t> block_size,
               const linalg::NullSpace& vectors) {
  const csr::Matrix& a = given.a;
  if (!vectors.empty()) {
    const Projection<double> space(vectors, a.rows(), a.device(), space_of(given.others),
                                   "near_null_space", most_near_null_vectors);
    if (space.basis().shape(0) > 0) vectors_ = space.basis().transpose().copy();
  }
  block_ = block_size ? static_cast<int>(*block_size)
                      : find_block_size(given, vectors_ ? vectors_->shape(1) : 0);
  if (a.rows() % block_ != 0) {
    throw ShapeError(fmt::format("block_size is {}, which does not divide the matrix's {} rows",
                                 block_, a.rows()));
  }
  if (block_ == 1 || vectors_) return;
  const Decoupling decoupling = plan_decoupling(a, block_, given.others);
  if (decoupling.is_plausible || block_size) {
    own_kind_ = decoupling.pattern;
  } else {
    block_ = 1;
  }
}

Finest Source::finest(const Given& given) {
  Finest finest{.a = own_kind_ ? decoupled(given.a, block_, *own_kind_, given.others) : given.a,
                .sliced = given.sliced,
                .rows = given.rows,
                .null_pivots = NullPivots(std::max(given.epsilon, 4e-15), given.a.device()),
                .is_decoupled = own_kind_.has_value()};
  const csr::Matrix& a = finest.a;
  if (!rescaling_) rescaling_ = plan_rescaling(a, given.is_symmetric, given.others);
  if (rescaling_->is_needed()) {
    if (!scaling_) {
      scaling_ = {empty<double>(a.rows(), a.device()), empty<double>(a.rows(), a.device())};
    }
    const Scaling with_ghosts = given.others == nullptr
                                    ? *scaling_
                                    : Scaling{empty<double>(a.columns(), a.device()),
                                              empty<double>(a.columns(), a.device())};
    finest.a = rescaled(a, *rescaling_, given.is_symmetric, with_ghosts.left, with_ghosts.right,
                        given.others);
    scaling_->left.assign(with_ghosts.left(slice(a.rows())));
    scaling_->right.assign(with_ghosts.right(slice(a.rows())));
    finest.rows = survey_rows(a, space_of(given.others));
  }
  if (!own_kind_ && !scaling_) return finest;

  work_bytes_ = sizeof(double) * a.nnz();
  const sparse::Csr<double> matrix(own_block_of(a, given.others));
  if (packed_) {
    refresh(*packed_, matrix);
  } else {
    packed_.emplace(matrix);
  }
  finest.sliced = rows_of(std::get_if<SlicedMatrix<double>>(&packed_->state().storage));
  return finest;
}

std::optional<NearNullSpace> Source::take_vectors() {
  const auto vectors = std::exchange(vectors_, std::nullopt);
  if (!vectors) return std::nullopt;
  if (scaling_) scale_rows(scaling_->right, true, vectors->untyped(), vectors->untyped());
  return NearNullSpace{*vectors, block_};
}

}  // namespace cusk::detail::amg
