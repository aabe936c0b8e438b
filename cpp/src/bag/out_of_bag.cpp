#include "bag/out_of_bag.hpp"

#include <algorithm>
#include <limits>

#include "data/kept_rows.hpp"
#include "runtime/errors.hpp"
#include "sampling/left_out.hpp"

namespace bagblend {
namespace detail {
namespace {

void check_kept_rows(const BagState& state, const Features& features, Job& job) {
  const Dataset all{.features = features, .weights = state.plan.population().weights};
  const KeptRows kept(all);
  state.feature_check(kept.data().features).check_all(job);
}

}  // namespace

std::size_t out_of_bag_batch(std::size_t rows) {
  return std::max<std::size_t>(128, (std::size_t{1} << 24U) / std::max(rows, kOutOfBagRun));
}

void sweep_out_of_bag(const BagState& state, const Features& training_features, Job& job,
                      FunctionRef<void(const OutOfBagBlock&)> visit,
                      FunctionRef<void(std::size_t)> end_batch) {
  const std::size_t rows = training_features.rows();
  require(rows == state.plan.population().rows, "out-of-bag results need the ",
          state.plan.population().rows, " training rows, not ", rows, " rows.");
  check_kept_rows(state, training_features, job);

  // A block of rows stays in cache while a batch of members takes turns with it.
  const std::size_t batch = out_of_bag_batch(rows);
  const std::size_t block =
      std::min<std::size_t>(round_up(divide_up(rows, job.threads()), kOutOfBagRun), 8192);
  for (std::size_t first = 0; first < state.members.size(); first += batch) {
    const std::size_t members = std::min(batch, state.members.size() - first);
    const LeftOutRows left_out(state.plan.sampler(), state.first_member + first, members, job);
    const auto sweep_block = [&](std::size_t first_row, std::size_t count, std::size_t /*worker*/) {
      Buffer<std::uint32_t> listed(count);
      Buffer<std::uint32_t> leaves(count);
      for (std::size_t index = 0; index < members; ++index) {
        job.checkpoint();
        const std::size_t found = left_out.list(index, first_row, first_row + count, listed.data());
        if (found == 0) continue;
        const std::span<const std::uint32_t> found_rows(listed.data(), found);
        state.members[first + index]->route(training_features, found_rows, leaves.data());
        visit({first + index, found_rows, {leaves.data(), found}});
      }
    };
    job.for_each_block(rows, block, 5.0 * static_cast<double>(rows * members), sweep_block);
    end_batch(members);
  }
}

}  // namespace detail

Matrix<double> Bag::out_of_bag(const Features& training_features,
                               const Execution& execution) const {
  detail::check_features_view(training_features);
  const std::size_t width = state_->shape.outputs();
  const detail::Signal signal = detail::averaged_signal(blend(), state_->shape);
  Matrix<double> means(training_features.rows(), width);
  std::fill_n(means.row(0), means.rows() * width, 0.0);
  std::vector<std::uint32_t> voters(means.rows());

  detail::Job job(execution);
  sweep_out_of_bag(*state_, training_features, job, [&](const detail::OutOfBagBlock& block) {
    const detail::Leaves& leaves = state_->members[block.member]->leaves();
    for (std::size_t at = 0; at < block.rows.size(); ++at) {
      double* const sums = means.row(block.rows[at]);
      ++voters[block.rows[at]];
      leaves.emit(block.leaves[at], signal,
                  [sums](std::size_t output, double amount) { sums[output] += amount; });
    }
  });

  for (std::size_t row = 0; row < means.rows(); ++row) {
    for (double& mean : std::span(means.row(row), width)) {
      mean = voters[row] > 0 ? mean / voters[row] : std::numeric_limits<double>::quiet_NaN();
    }
  }
  return means;
}

}  // namespace bagblend
