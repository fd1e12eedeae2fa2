#pragma once

#include <cusk/core/error.hpp>

namespace cusk::io {

/// A file cannot be opened, read or written.
class FileError : public Error {
 public:
  using Error::Error;
};

/// There is no such file, or no such name in it. The message lists what is there.
class NotFoundError : public FileError {
 public:
  using FileError::FileError;
};

/// A file's contents are malformed, or do not fit the type asked for.
class FormatError : public Error {
 public:
  using Error::Error;
};

}  // namespace cusk::io
