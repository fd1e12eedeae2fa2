#pragma once

// Saves failing systems in the folder that $CUSK_DUMP names, for `cusk solve` to replay.

#include <string_view>

#include <cusk/internal/operator.hpp>
#include <cusk/linalg/options.hpp>

namespace cusk::detail {

/// Whether a failure would be saved now.
bool wants_dump();

struct DumpedVectors {
  UntypedArray b;
  UntypedArray guess;
};

/// Says on standard error where the system went, or why it could not be saved. A failed set-up has
/// no vectors. Waits.
void dump_system(const Operator& a, const linalg::SolverOptions& options,
                 const DumpedVectors* vectors, std::string_view outcome);

}  // namespace cusk::detail
