#pragma once

#include <memory>
#include <vector>

#include <cusk/fft/fourier.hpp>

#include "arrays/request.hpp"
#include "arrays/workspace.hpp"

namespace cusk::detail::spectral {

/// The passes that make up one Fourier transform of signals of one shape, along any axes.
///
/// An engine takes up to three adjacent axes, at the front or the back of an array. Other
/// arrangements are transposed into that form on the way in, and back on the way out.
class Schedule {
 public:
  Schedule(Transform transform, DType dtype, const Request& request, fft::Norm norm, Device device);

  const Shape& input_shape() const { return domain_ == Domain::to_real ? spectrum_ : signal_; }
  const Shape& output_shape() const { return domain_ == Domain::to_real ? signal_ : spectrum_; }
  DType output_type() const { return domain_ == Domain::to_real ? real_ : complex_; }

  /// Grows the workspace to all that run() needs for arrays that are ready.
  void reserve(Workspace& workspace, bool may_destroy_input) const;

  /// `in` is cut or padded to input_shape(). The arrays may be any views, and may overlap.
  void run(const UntypedArray& in, const UntypedArray& out, Workspace& workspace,
           bool may_destroy_input) const;

 private:
  void plan_passes(const Request& request, Device device, bool inverse);
  void run_to_complex(UntypedArray in, const UntypedArray& out, Workspace& workspace) const;
  void run_to_real(const UntypedArray& in, const UntypedArray& out, Workspace& workspace,
                   bool may_destroy_input) const;

  Domain domain_;
  DType real_;
  DType complex_;
  Shape signal_;
  Shape spectrum_;
  double scale_ = 1;
  bool conjugates_;  // The spectrum, which turns rfft into ihfft and irfft into hfft.
  Axes order_;
  Layout real_layout_;
  std::shared_ptr<const Engine> real_pass_;  // None if the real axis has length one.
  std::vector<std::shared_ptr<const Engine>> complex_passes_;
};

}  // namespace cusk::detail::spectral
