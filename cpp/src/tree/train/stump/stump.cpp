#include "bagblend/stump.hpp"

#include <memory>
#include <string>

#include "tree/train/splits/criteria.hpp"
#include "tree/train/stump/lane_trainer.hpp"
#include "tree/train/tree_trainer.hpp"

namespace bagblend {

Stump::operator Learner() const {
  const auto prepare =
      [asked = criterion](const detail::Training& training) -> std::unique_ptr<detail::Trainer> {
    const Tree tree{.criterion = detail::resolve_criterion(asked, training.shape.classes),
                    .max_depth = 1};
    if (!training.features.is_sparse() && detail::stump_lanes_take(tree.criterion, training)) {
      return detail::make_lane_trainer(tree, training);
    }
    return std::make_unique<detail::TreeTrainer>(tree, training, /*encodes_categories=*/false);
  };
  return {.info = {"stump", {{"criterion", std::string(criterion_name(criterion))}}},
          .accepts_missing = true,
          .prepare = prepare};
}

}  // namespace bagblend
