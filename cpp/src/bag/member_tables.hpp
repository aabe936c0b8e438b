// Every member's output for every row.
#pragma once

#include <cstdint>

#include "bag/state.hpp"

namespace bagblend::detail {

// (rows, members)
Matrix<std::int32_t> tabulate_votes(const BagState& state, const Features& features,
                                    const Execution& execution);
// (rows, members)
Matrix<std::uint32_t> tabulate_leaves(const BagState& state, const Features& features,
                                      const Execution& execution);
// (rows, members × outputs)
Matrix<double> tabulate_outputs(const BagState& state, const Features& features,
                                const Execution& execution);

}  // namespace bagblend::detail
