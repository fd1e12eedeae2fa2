#pragma once

// Labels that sort this rank's unknowns into fields.

#include <optional>

#include <cusk/internal/operator.hpp>
#include <cusk/linalg/hints.hpp>

namespace cusk::detail {

/// The hint `fields`, once it has been checked.
std::optional<Array<std::int32_t>> given_fields(const linalg::Hints& hints);

/// For `count` fields that take turns.
Array<std::int32_t> labels_in_turn(const Operator& a, std::int64_t count);

/// The largest label on any rank. Waits.
int last_field(const Array<std::int32_t>& labels, const Space& space);

/// The rows whose label is from `first` to `last`, rising, as int32. Waits.
UntypedArray rows_in_fields(const Array<std::int32_t>& labels, int first, int last);

}  // namespace cusk::detail
