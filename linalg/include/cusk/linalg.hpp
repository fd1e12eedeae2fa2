#pragma once

#include <cusk/dense.hpp>
#include <cusk/linalg/direct.hpp>
#include <cusk/linalg/eigen.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/linalg/factorizations.hpp>
#include <cusk/linalg/hierarchy.hpp>
#include <cusk/linalg/hints.hpp>
#include <cusk/linalg/linear_operator.hpp>
#include <cusk/linalg/matrix_functions.hpp>
#include <cusk/linalg/methods.hpp>
#include <cusk/linalg/named_options.hpp>
#include <cusk/linalg/null_space.hpp>
#include <cusk/linalg/operator_algebra.hpp>
#include <cusk/linalg/operator_functions.hpp>
#include <cusk/linalg/options.hpp>
#include <cusk/linalg/preconditioner.hpp>
#include <cusk/linalg/report.hpp>
#include <cusk/linalg/rigid_body_modes.hpp>
#include <cusk/linalg/solver.hpp>
#include <cusk/linalg/spectra.hpp>
#include <cusk/sparse.hpp>

namespace cusk::linalg {

using cusk::norm;

}  // namespace cusk::linalg
