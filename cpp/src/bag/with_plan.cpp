#include "bagblend/with_plan.hpp"

#include "bag/state.hpp"
#include "runtime/errors.hpp"

namespace bagblend {

Bag with_plan(const Bag& bag, SamplingPlan plan) {
  bool same = plan.population().columns == bag.columns();
  for (std::size_t index = 0; same && index < bag.size(); ++index) {
    const std::size_t member = bag.first_member() + index;
    same = plan.columns(member) == bag.plan().columns(member);
  }
  detail::require(same, "the new plan gives the members other columns than they were trained on.");
  detail::BagState state = bag.state();
  state.plan = std::move(plan);
  state.data_fingerprint = 0;
  return Bag(std::move(state));
}

}  // namespace bagblend
