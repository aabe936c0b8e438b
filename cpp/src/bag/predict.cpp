// A bag's predictions, combined and member by member.
#include <algorithm>
#include <array>
#include <numeric>

#include "bag/state.hpp"
#include "runtime/errors.hpp"

namespace bagblend {
namespace detail {

const Combiner& CombinerCache::get(const BagState& state, Job& job) const {
  const Combiner* kept = combiner_.load();
  if (kept != nullptr) return *kept;
  auto made = std::make_unique<const Combiner>(state.members, state.shape, state.blend, job);
  return combiner_.compare_exchange_strong(kept, made.get()) ? *made.release() : *kept;
}

FeatureCheck BagState::feature_check(const Features& features) const {
  check_features_view(features);
  require(features.columns() == shape.columns, "the features have ", features.columns(),
          " columns, but the bag was trained on ", shape.columns, ".");
  return {features, schema, learner, members.front()->accepts_missing()};
}

namespace {

void require_classes(const Bag& bag) {
  require(bag.classes() > 0, "this bag regresses, so it has no classes. Use predict_values.");
}

// A table of `width` cells a row and member, each filled by fill(leaves, leaf, cells).
template <class Cell, class Fill>
Matrix<Cell> tabulate_members(const BagState& state, const Features& features, std::size_t width,
                              const Execution& execution, const Fill& fill) {
  // A tile's cache lines stay loaded while its members fill them in turn.
  constexpr std::size_t kTileRows = 2048;
  constexpr std::size_t kTileMembers = 64;
  Job job(execution);
  state.feature_check(features).check_all(job);
  const std::size_t members = state.members.size();
  Matrix<Cell> table(features.rows(), members * width);
  const Member& front = *state.members.front();
  const auto take_votes = [&](std::size_t row, std::size_t first,
                              std::span<const std::int32_t> votes) {
    Cell* cells = table.row(row) + first * width;
    for (std::size_t at = 0; at < votes.size(); ++at) {
      fill(front.leaves(), static_cast<std::uint32_t>(votes[at]), cells + at * width);
    }
  };
  if (front.vote_together(state.members, features, job, take_votes)) return table;

  const std::size_t tiles_across = divide_up(members, kTileMembers);
  const std::size_t tiles = divide_up(features.rows(), kTileRows) * tiles_across;
  const double nanoseconds = 5.0 * static_cast<double>(table.rows() * table.columns());
  job.for_each(tiles, nanoseconds, [&](std::size_t tile, std::size_t /*worker*/) {
    const std::size_t first_row = tile / tiles_across * kTileRows;
    const std::size_t first = tile % tiles_across * kTileMembers;
    const std::size_t count = std::min(kTileRows, features.rows() - first_row);
    std::array<std::uint32_t, kTileRows> rows;
    std::array<std::uint32_t, kTileRows> leaves;
    std::iota(rows.begin(), rows.begin() + count, static_cast<std::uint32_t>(first_row));
    for (std::size_t index = first; index < std::min(first + kTileMembers, members); ++index) {
      const Member& member = *state.members[index];
      member.route(features, {rows.data(), count}, leaves.data());
      for (std::size_t at = 0; at < count; ++at) {
        fill(member.leaves(), leaves[at], table.row(rows[at]) + index * width);
      }
    }
  });
  return table;
}

}  // namespace
}  // namespace detail

using detail::Job;
using detail::Leaves;

std::vector<std::int32_t> Bag::predict_classes(const Features& features,
                                               const Execution& execution) const {
  detail::require_classes(*this);
  const auto check = state_->feature_check(features);
  Job job(execution);
  std::vector<std::int32_t> winners(features.rows());
  state_->combiner.get(*state_, job).classes(features, check, winners.data(), job);
  return winners;
}

std::vector<double> Bag::predict_values(const Features& features,
                                        const Execution& execution) const {
  detail::require(classes() == 0, "this bag classifies. Use predict_classes.");
  const auto check = state_->feature_check(features);
  Job job(execution);
  std::vector<double> values(features.rows());
  state_->combiner.get(*state_, job).scores(features, check, values.data(), job);
  return values;
}

Matrix<double> Bag::predict_probabilities(const Features& features,
                                          const Execution& execution) const {
  detail::require_classes(*this);
  const auto check = state_->feature_check(features);
  Job job(execution);
  Matrix<double> probabilities(features.rows(), classes());
  state_->combiner.get(*state_, job).probabilities(features, check, probabilities.row(0), job);
  return probabilities;
}

Matrix<double> Bag::predict_scores(const Features& features, const Execution& execution) const {
  detail::require_classes(*this);
  const auto check = state_->feature_check(features);
  Job job(execution);
  Matrix<double> scores(features.rows(), classes());
  state_->combiner.get(*state_, job).scores(features, check, scores.row(0), job);
  return scores;
}

Matrix<std::int32_t> Bag::member_votes(const Features& features, const Execution& execution) const {
  detail::require_classes(*this);
  return detail::tabulate_members<std::int32_t>(
      *state_, features, 1, execution,
      [](const Leaves& leaves, std::uint32_t leaf, std::int32_t* vote) {
        *vote = static_cast<std::int32_t>(leaves.vote(leaf));
      });
}

Matrix<double> Bag::member_outputs(const Features& features, const Execution& execution) const {
  const std::size_t width = state_->shape.outputs();
  return detail::tabulate_members<double>(
      *state_, features, width, execution,
      [width](const Leaves& leaves, std::uint32_t leaf, double* outputs) {
        std::fill_n(outputs, width, 0.0);
        leaves.emit(leaf, detail::Signal::value,
                    [&](std::size_t output, double amount) { outputs[output] = amount; });
      });
}

}  // namespace bagblend
