#include "bag/out_of_bag.hpp"

#include <algorithm>

#include "data/kept_rows.hpp"
#include "runtime/errors.hpp"

namespace bagblend::detail {
namespace {

// Returns whether a row of positive weight has a missing value.
bool check_kept_rows(const BagState& state, const Features& features, Job& job) {
  require(features.rows() == state.plan.population().rows, "out-of-bag results need the ",
          state.plan.population().rows, " training rows, not ", features.rows(), " rows.");
  const Dataset all{.features = features, .weights = state.plan.population().weights};
  const KeptRows kept(all);
  return state.feature_check(kept.data().features).check_all(job);
}

}  // namespace

void OutOfBagBatch::for_each_block(
    FunctionRef<void(const Router&, std::size_t, std::size_t)> body) const {
  const std::size_t rows = features.rows();
  // A bootstrap leaves out about a third of the rows.
  const auto router = members.front()->router(members, shape, rows / 3, job);
  const std::size_t share = round_up(divide_up(rows, job.threads()), kOutOfBagRun);
  job.for_each_block(rows, std::min(share, router->block_rows()),
                     static_cast<double>(rows * members.size()),
                     [&](std::size_t first_row, std::size_t count, std::size_t /*worker*/) {
                       body(*router, first_row, count);
                     });
}

void OutOfBagBatch::sweep(FunctionRef<void(const OutOfBagBlock&)> visit) const {
  for_each_block([&](const Router& router, std::size_t first_row, std::size_t count) {
    Buffer<std::uint32_t> rows(count);
    Buffer<std::uint32_t> picked(count);
    const auto pick = [&](std::size_t index, const std::uint32_t* leaves) {
      const std::size_t found = left_out.list(index, first_row, first_row + count, rows.data());
      for (std::size_t at = 0; at < found; ++at) picked[at] = leaves[rows[at] - first_row];
      if (found > 0) visit({first_member + index, {rows.data(), found}, {picked.data(), found}});
    };
    router.route(features.slice(first_row, count), has_missing,
                 left_out.sets(first_row, first_row + count), job, pick);
  });
}

// Each batch reads the features again. Its bits take 2 MB, or as much as the features do as floats.
std::size_t out_of_bag_batch(const Features& training_features) {
  const std::size_t rows = std::max(training_features.rows(), kOutOfBagRun);
  const std::size_t like_features = 32 * training_features.columns() * training_features.rows();
  return std::max<std::size_t>(128, std::max(std::size_t{1} << 24U, like_features) / rows);
}

void for_each_out_of_bag_batch(const BagState& state, const Features& training_features, Job& job,
                               FunctionRef<void(const OutOfBagBatch&)> visit) {
  const bool has_missing = check_kept_rows(state, training_features, job);
  const std::size_t batch = out_of_bag_batch(training_features);
  for (std::size_t first = 0; first < state.members.size(); first += batch) {
    const std::size_t count = std::min(batch, state.members.size() - first);
    visit({.features = training_features,
           .has_missing = has_missing,
           .shape = state.shape,
           .first_member = first,
           .members = std::span(state.members).subspan(first, count),
           .left_out = {state.plan.sampler(), state.first_member + first, count, job},
           .job = job});
  }
}

}  // namespace bagblend::detail
