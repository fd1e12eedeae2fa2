#pragma once

#include <cusk/dense.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/linalg/linear_operator.hpp>
#include <cusk/linalg/methods.hpp>
#include <cusk/linalg/null_space.hpp>
#include <cusk/linalg/options.hpp>
#include <cusk/linalg/preconditioner.hpp>
#include <cusk/linalg/report.hpp>
#include <cusk/linalg/solver.hpp>
#include <cusk/sparse.hpp>

namespace cusk::linalg {

using cusk::norm;

}  // namespace cusk::linalg
