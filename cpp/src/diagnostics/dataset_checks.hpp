// Checks of the data that diagnostics score a bag on.
#pragma once

#include <cstddef>
#include <vector>

#include "bag/state.hpp"
#include "bagblend/diagnostics.hpp"

namespace bagblend::detail {

// Requires features that suit the bag in shape, and a label or target of its kind for each row.
void check_dataset(const BagState& state, const Dataset& data);

// Requires the very data that the bag was trained on. Returns the rows' weights, at most 1.
std::vector<double> check_training_data(const BagState& state, const Dataset& data, Loss loss,
                                        const Execution& execution);

}  // namespace bagblend::detail
