#pragma once

namespace cusk::detail {

/// The first field of every options struct. No value converts to it, so options can only be given
/// by name: a list of axes such as `{1, 2}` would otherwise fill the first two options.
class ByName {
 public:
  // Not defaulted: an aggregate would let the list's values pass on to the next fields.
  constexpr ByName() noexcept {}  // NOLINT(modernize-use-equals-default)
};

}  // namespace cusk::detail
