#pragma once

#include "engine/engine.hpp"

namespace cusk::detail::spectral {

/// Keeps the Hermitian part of the planes that are their own mirror image: frequency 0 of the last
/// axis, and n / 2 if n is even. NumPy ignores the rest, whereas cuFFT's result would be undefined.
void make_hermitian(const UntypedArray& spectrum, const Layout& layout);

}  // namespace cusk::detail::spectral
