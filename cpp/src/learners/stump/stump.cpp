#include "bagblend/stump.hpp"

#include <string>

#include "learners/splits/criteria.hpp"
#include "learners/stump/lane_trainer.hpp"

namespace bagblend {
namespace detail {
namespace {

// Past these, the tree trainer is faster, as measured: lanes pay for every row and every class,
// whether a bag holds it or not.
constexpr std::size_t kMostRowsPerDraw = 32;
constexpr std::size_t kFewestDrawsPerClass = 24;
// Bounds the lanes' workspace, and the rounding of their screens.
constexpr std::size_t kMostClasses = 4096;

bool suits_lanes(Criterion criterion, const Training& training) {
  const std::size_t draws = training.sampler.typical_size();
  const std::size_t classes = training.shape.classes;
  const bool classes_are_cheap =
      classes <= 2 || criterion == Criterion::error || draws >= kFewestDrawsPerClass * classes;
  return training.weights.empty() && training.features.rows() <= kMostRowsPerDraw * draws &&
         classes <= kMostClasses && classes_are_cheap;
}

}  // namespace
}  // namespace detail

Stump::operator Learner() const {
  return {.info = {"stump", {{"criterion", std::string(criterion_name(criterion))}}},
          .accepts_missing = true,
          .prepare = [asked = criterion](const detail::Training& training) {
            const Criterion resolved = detail::resolve_criterion(asked, training.shape.classes);
            return detail::suits_lanes(resolved, training)
                       ? detail::make_lane_trainer(resolved, training)
                       : detail::make_single_trainer(resolved, training);
          }};
}

}  // namespace bagblend
