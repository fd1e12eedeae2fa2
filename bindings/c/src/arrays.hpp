#pragma once

// The caller's arrays, checked and wrapped.

#include <string_view>

#include <cusk/c.h>
#include <cusk/internal/dispatch.hpp>
#include <cusk/sparse/csr.hpp>

namespace cusk::detail::c {

/// Throws ValueError for an unknown code.
DType dtype_from(cusk_type type, std::string_view name);
cusk_type type_code(DType dtype);

void require_scalars(DType dtype, std::string_view name);

/// Where memory of that kind lies, for work on `device`. Throws for an unknown or impossible kind.
Device home_of(std::string_view name, cusk_memory memory, Device device);

/// An argument, with its name for messages.
struct Lent {
  std::string_view name;
  UntypedArray array;
  bool may_be_kept = false;

  /// Itself if it is there, otherwise a copy.
  UntypedArray on(Device device) const;

  /// The same for longer than the call, and so a copy unless it may be kept.
  UntypedArray kept_on(Device device) const;

  void require_indices() const;
  void require_type(DType of_matrix) const;
  void require_size(std::int64_t size, std::string_view reason) const;
};

/// `device` is where the work will be done.
Lent lend(std::string_view name, const cusk_array& array, Device device);

}  // namespace cusk::detail::c
