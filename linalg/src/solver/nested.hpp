#pragma once

// The children of a composed preconditioner, as its dotted options describe them.

#include <cusk/internal/preconditioner.hpp>

namespace cusk::detail {

struct ChildSetting {
  std::optional<int> number;  ///< Empty if it is for each child.
  std::string_view name;
};

/// Splits "CHILDREN.name" or "CHILDREN.2.name". Returns nothing for any other.
std::optional<ChildSetting> child_setting(std::string_view name, std::string_view children);

/// A child is one application of a preconditioner, or a whole solve if it is given a `method`.
std::shared_ptr<PreconditionerNode> make_child(const PreconditionerSpec& parent,
                                               std::string_view children, int number,
                                               const MatrixInfo& a, ChildRequest request);

}  // namespace cusk::detail
