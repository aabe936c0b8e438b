#include "bagblend/stump.hpp"

#include <string>

#include "learners/splits/criteria.hpp"
#include "learners/stump/lane_trainer.hpp"

namespace bagblend {
namespace detail {
namespace {

// Lanes pay for every row and class, in the bag or not.
bool suits_lanes(const Training& training) { return training.weights.empty(); }

}  // namespace
}  // namespace detail

Stump::operator Learner() const {
  return {.info = {"stump", {{"criterion", std::string(criterion_name(criterion))}}},
          .accepts_missing = true,
          .prepare = [asked = criterion](const detail::Training& training) {
            const Criterion resolved = detail::resolve_criterion(asked, training.shape.classes);
            return detail::suits_lanes(training) ? detail::make_lane_trainer(resolved, training)
                                                 : detail::make_single_trainer(resolved, training);
          }};
}

}  // namespace bagblend
