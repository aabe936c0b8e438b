#include "diagnostics/dataset_checks.hpp"

#include <algorithm>
#include <tuple>

#include "runtime/errors.hpp"

namespace bagblend {

void check_training_fingerprint(std::uint64_t trained, std::uint64_t found) {
  detail::require(trained != 0,
                  "the members were not all trained on the same data, so no rows are known to be "
                  "out of bag. Fit the bag again without warm_start.");
  detail::require(found == trained,
                  "X and y are not the data that the bag was trained on. Out-of-bag results need "
                  "the same values in the same order of rows.");
}

namespace detail {

void check_dataset(const BagState& state, const Dataset& data) {
  std::ignore = state.feature_check(data.features);
  const std::size_t classes = state.shape.classes;
  const std::size_t given = classes > 0 ? data.labels.size() : data.targets.size();
  require(given == data.features.rows(), "there are ", data.features.rows(), " rows but ", given,
          classes > 0 ? " labels." : " targets.");
  const auto is_class = [&](std::int32_t label) {
    return static_cast<std::size_t>(label) < classes;
  };
  require(std::ranges::all_of(data.labels, is_class), "a label is not among the bag's ", classes,
          " classes.");
}

std::vector<double> check_training_data(const BagState& state, const Dataset& data, Loss loss,
                                        const Execution& execution) {
  require(loss == Loss::squared || state.shape.classes > 0,
          "a regression has no error rate. Use Loss::squared.");
  const Population population = state.plan.population();
  require(data.features.rows() == population.rows, "out-of-bag results need the ", population.rows,
          " rows that the bag was trained on, not ", data.features.rows(), " rows.");
  check_dataset(state, data);
  check_training_fingerprint(state.data_fingerprint, fingerprint(data, execution));

  std::vector<double> weights(population.rows, 1.0);
  if (!population.weights.empty()) {
    const double heaviest = std::ranges::max(population.weights);
    std::ranges::transform(population.weights, weights.begin(),
                           [&](double weight) { return weight / heaviest; });
  }
  return weights;
}

}  // namespace detail
}  // namespace bagblend
