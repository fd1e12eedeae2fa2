#pragma once

#include <string>

#include "expression/pass.hpp"
#include "gpu/variant.hpp"

namespace cusk::detail::dense {

/// The CUDA source of a kernel named `pass`.
std::string source_of(const Pass& pass, Variant variant);

/// Equal for passes with equal sources, and far quicker to make.
void append_signature(std::string& signature, const Pass& pass, Variant variant);

}  // namespace cusk::detail::dense
