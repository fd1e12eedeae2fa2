#pragma once

#include <stdexcept>

namespace cusk {

/// The base of every error that cusk throws. The message is one line that names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument has a value that the function does not accept.
class ValueError : public Error {
 public:
  using Error::Error;
};

/// Shapes, ranks or lengths do not fit together.
class ShapeError : public Error {
 public:
  using Error::Error;
};

/// An index or an axis is out of range.
class IndexError : public Error {
 public:
  using Error::Error;
};

/// A size does not fit its integer type.
class OverflowError : public Error {
 public:
  using Error::Error;
};

/// A device is missing or has failed, or operands live on different devices.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A device's memory, or the limit set on it, is used up. The device stays usable.
class OutOfMemoryError : public Error {
 public:
  using Error::Error;
};

/// A matrix does not allow what was asked of it, such as dividing by its diagonal.
class LinAlgError : public Error {
 public:
  using Error::Error;
};

}  // namespace cusk
