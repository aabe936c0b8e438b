// A bag's predictions, combined and member by member.
#include "bag/blend_sums.hpp"
#include "bag/member_tables.hpp"
#include "bag/out_of_bag.hpp"
#include "bag/state.hpp"
#include "runtime/errors.hpp"

namespace bagblend {
namespace detail {

FeatureCheck BagState::feature_check(const Features& features) const {
  check_features_view(features);
  require(features.columns() == shape.columns, "the features have ", features.columns(),
          " columns, but the bag was trained on ", shape.columns, ".");
  return {features, schema, learner, ensemble->accepts_missing()};
}

namespace {

const Combiner& combiner_of(const BagState& state, Job& job) {
  return state.combiner.get(
      [&] { return std::make_unique<Combiner>(*state.ensemble, state.blend, job); });
}

void require_classes(const Bag& bag) {
  require(bag.classes() > 0, "this bag regresses, so it has no classes. Use predict_values.");
}

}  // namespace
}  // namespace detail

using detail::combiner_of;
using detail::Job;

std::vector<std::int32_t> Bag::predict_classes(const Features& features,
                                               const Execution& execution) const {
  detail::require_classes(*this);
  const auto check = state_->feature_check(features);
  Job job(execution);
  std::vector<std::int32_t> winners(features.rows());
  combiner_of(*state_, job).classes(features, check, winners.data(), job);
  return winners;
}

std::vector<double> Bag::predict_values(const Features& features,
                                        const Execution& execution) const {
  detail::require(classes() == 0, "this bag classifies. Use predict_classes.");
  const auto check = state_->feature_check(features);
  Job job(execution);
  std::vector<double> values(features.rows());
  combiner_of(*state_, job).scores(features, check, values.data(), job);
  return values;
}

Matrix<double> Bag::predict_probabilities(const Features& features,
                                          const Execution& execution) const {
  detail::require_classes(*this);
  const auto check = state_->feature_check(features);
  Job job(execution);
  Matrix<double> probabilities(features.rows(), classes());
  combiner_of(*state_, job).probabilities(features, check, probabilities.row(0), job);
  return probabilities;
}

Matrix<double> Bag::predict_scores(const Features& features, const Execution& execution) const {
  detail::require_classes(*this);
  const auto check = state_->feature_check(features);
  Job job(execution);
  Matrix<double> scores(features.rows(), classes());
  combiner_of(*state_, job).scores(features, check, scores.row(0), job);
  return scores;
}

Matrix<std::int32_t> Bag::member_votes(const Features& features, const Execution& execution) const {
  detail::require_classes(*this);
  return detail::tabulate_votes(*state_, features, execution);
}

Matrix<double> Bag::member_outputs(const Features& features, const Execution& execution) const {
  return detail::tabulate_outputs(*state_, features, execution);
}

Matrix<double> Bag::out_of_bag(const Features& training_features,
                               const Execution& execution) const {
  detail::check_features_view(training_features);
  detail::BlendSums sums({.voting = blend().voting}, size(), training_features.rows(),
                         state_->shape.outputs(), classes() > 0);
  Job job(execution);
  sweep_out_of_bag(*state_, training_features, job, [&](const detail::OutOfBagBlock& block) {
    sums.add_leaves(block.member, block.leaves, block.reached, block.rows);
  });
  return sums.means();
}

}  // namespace bagblend
