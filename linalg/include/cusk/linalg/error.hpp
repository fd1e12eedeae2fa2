#pragma once

#include <cusk/core/error.hpp>

namespace cusk::linalg {

/// A matrix does not allow what was asked of it, such as dividing by its diagonal.
class LinAlgError : public Error {
 public:
  using Error::Error;
};

}  // namespace cusk::linalg
