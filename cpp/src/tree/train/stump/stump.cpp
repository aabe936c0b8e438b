#include "bagblend/stump.hpp"

#include <algorithm>
#include <memory>
#include <string>

#include "tree/train/splits/criteria.hpp"
#include "tree/train/stump/lane_trainer.hpp"
#include "tree/train/stump/single_trainers.hpp"

namespace bagblend {
namespace detail {
namespace {

// Past these, the tree trainer is faster, as measured: lanes pay for every row and every class,
// whether a bag holds it or not.
constexpr std::size_t kMostRowsPerDraw = 64;
constexpr std::size_t kFewestDrawsPerClass = 24;
constexpr std::size_t kMostEntropyClasses = 128;
// Bounds the lanes' workspace, and the rounding of their screens.
constexpr std::size_t kMostClasses = 4096;

bool classes_suit_lanes(Criterion criterion, std::size_t classes, std::size_t draws) {
  if (classes > (criterion == Criterion::entropy ? kMostEntropyClasses : kMostClasses))
    return false;
  return classes <= 2 || criterion == Criterion::error || draws >= kFewestDrawsPerClass * classes;
}

// With real weights the tree trainer still has the last word, so lanes must spare it many columns
// of many large bags.
bool weights_suit_lanes(const Training& training) {
  const std::size_t columns = training.sampler.columns_per_member();
  return training.members >= 32 && columns >= 16 && 2 * columns >= training.features.columns() &&
         4 * training.sampler.typical_size() >= training.features.rows();
}

bool suits_lanes(Criterion criterion, const Training& training) {
  const std::size_t draws = training.sampler.typical_size();
  // Lanes sort all the rows, which does not pay if the bags together touch few of them.
  const std::size_t most_rows = std::min(kMostRowsPerDraw, 2 * training.members) * draws;
  return (training.weights.empty() || weights_suit_lanes(training)) &&
         training.features.rows() <= most_rows &&
         classes_suit_lanes(criterion, training.shape.classes, draws);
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
                       : std::unique_ptr<detail::Trainer>(
                             detail::make_single_trainer(resolved, training));
          }};
}

}  // namespace bagblend
