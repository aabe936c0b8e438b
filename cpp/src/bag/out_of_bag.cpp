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

// Each batch reads the features again. Its bits take 2 MB, or as much as the features do as floats.
std::size_t out_of_bag_batch(const Features& training_features) {
  const std::size_t rows = std::max(training_features.rows(), kOutOfBagRun);
  const std::size_t like_features = 32 * training_features.columns() * training_features.rows();
  return std::max<std::size_t>(128, std::max(std::size_t{1} << 24U, like_features) / rows);
}

void sweep_out_of_bag(const BagState& state, const Features& training_features, Job& job,
                      FunctionRef<void(const OutOfBagBlock&)> visit,
                      FunctionRef<void(std::size_t)> end_batch) {
  const bool has_missing = check_kept_rows(state, training_features, job);
  const std::size_t rows = training_features.rows();
  const std::size_t rows_per_thread = round_up(divide_up(rows, job.threads()), kOutOfBagRun);
  const std::size_t batch_size = out_of_bag_batch(training_features);
  const auto all = state.ensemble->members();
  for (std::size_t first = 0; first < all.size(); first += batch_size) {
    const auto members = all.subspan(first, std::min(batch_size, all.size() - first));
    const auto batch = state.ensemble->with_members(state.shape, {members.begin(), members.end()});
    const LeftOutRows left_out(state.plan.sampler(), state.first_member + first, members.size(),
                               job);
    // A bootstrap leaves out about a third of the rows.
    const auto router = batch->router(rows / 3, job);
    const auto sweep_block = [&](std::size_t first_row, std::size_t count, std::size_t /*worker*/) {
      Buffer<std::uint32_t> listed(count);
      Buffer<std::uint32_t> reached(count);
      const auto pick = [&](std::size_t index, const std::uint32_t* leaves) {
        const std::size_t found = left_out.list(index, first_row, first_row + count, listed.data());
        if (found == 0) return;
        for (std::size_t at = 0; at < found; ++at) reached[at] = leaves[listed[at] - first_row];
        visit(
            {first + index, batch->leaves(index), {listed.data(), found}, {reached.data(), found}});
      };
      router->route(training_features.slice(first_row, count), has_missing,
                    left_out.sets(first_row, first_row + count), job, pick);
    };
    job.for_each_block(rows, std::min(rows_per_thread, router->block_rows()),
                       static_cast<double>(rows * members.size()), sweep_block);
    end_batch(members.size());
  }
}

}  // namespace bagblend::detail
