// Lets bags that were trained on different rows be joined.
#pragma once

#include "bagblend/bag.hpp"

namespace bagblend {

/// The same members under another plan, which must give them the same columns. The result has no
/// training data, and so no out-of-bag results.
[[nodiscard]] Bag with_plan(const Bag& bag, SamplingPlan plan);

}  // namespace bagblend
