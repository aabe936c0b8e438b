// The mean and standard deviation of a regression's members.
#include "bag/blend_sums.hpp"
#include "bag/out_of_bag.hpp"
#include "bag/squares.hpp"
#include "bagblend/diagnostics.hpp"
#include "runtime/errors.hpp"

namespace bagblend {
namespace detail {
namespace {

Signal square_signal_of(const Bag& bag) {
  require(bag.classes() == 0, "this bag classifies, so its members' estimates have no spread.");
  // A few leaves of a few members show where the estimates lie.
  constexpr std::size_t kFew = 32;
  std::vector<double> estimates;
  for (std::size_t member = 0; member < std::min(kFew, bag.size()); ++member) {
    const Leaves& leaves = bag.member(member).leaves();
    for (std::size_t leaf = 0; leaf < leaves.size(); leaf += divide_up(leaves.size(), kFew)) {
      estimates.push_back(leaves.estimate(static_cast<std::uint32_t>(leaf)));
    }
  }
  return square_signal(std::move(estimates));
}

}  // namespace
}  // namespace detail

Spread member_spread(const Bag& bag, const Features& features, const Execution& execution) {
  using namespace detail;
  const BagState& state = bag.state();
  const auto check = state.feature_check(features);
  Job job(execution);
  const Combiner& squares = state.squares_combiner.get([&] {
    return std::make_unique<Combiner>(*state.ensemble, Blend{}, job, square_signal_of(bag));
  });
  const bool is_plain = bag.blend().link == Link::average && bag.blend().weights.empty();
  const Combiner& means = (is_plain ? state.combiner : state.plain_combiner).get([&] {
    return std::make_unique<Combiner>(*state.ensemble, Blend{}, job);
  });

  Spread spread{std::vector<double>(features.rows()), std::vector<double>(features.rows())};
  means.scores(features, check, spread.mean.data(), job);
  squares.scores(features, check, spread.deviation.data(), job);
  const Signal square = squares.signal();
  const auto count = static_cast<double>(bag.size());
  for (std::size_t row = 0; row < features.rows(); ++row) {
    spread.deviation[row] =
        sample_deviation(square, spread.mean[row], spread.deviation[row], count);
  }
  return spread;
}

Spread out_of_bag_spread(const Bag& bag, const Features& training_features,
                         const Execution& execution) {
  using namespace detail;
  check_features_view(training_features);
  const std::size_t rows = training_features.rows();
  BlendSums sums({}, bag.size(), rows, 1, false);
  sums.keep_squares(square_signal_of(bag));
  Job job(execution);
  sweep_out_of_bag(bag.state(), training_features, job, [&](const OutOfBagBlock& block) {
    sums.add_leaves(block.member, block.leaves, block.reached, block.rows);
  });
  const Matrix<double> means = sums.means();
  const Matrix<double> deviations = sums.deviations();
  return {{means.row(0), means.row(0) + rows}, {deviations.row(0), deviations.row(0) + rows}};
}

}  // namespace bagblend
