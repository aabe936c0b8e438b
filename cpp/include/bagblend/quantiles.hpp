// Quantiles of a row's target, from a bag of regression trees or stumps (Meinshausen, 2006).
//
// A tree gives each row of its sample that row's share of the weight of its leaf. A new row's
// distribution is the average, by the members' weights, of the leaves that it reaches.
#pragma once

#include <span>

#include "bagblend/bag.hpp"

namespace bagblend {

/// Whether every member was trained with BagOptions::keep_targets.
bool keeps_targets(const Bag& bag);

/// (rows, quantiles): for each of `quantiles`, which are from 0 to 1 in any order, the smallest
/// training target whose cumulative share reaches it, to within 1e-10. Bit-identical for any thread
/// count. A blend with a negative weight or an intercept is refused.
Matrix<double> predict_quantiles(const Bag& bag, const Features& features,
                                 std::span<const double> quantiles,
                                 const Execution& execution = {});

}  // namespace bagblend
