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

// Finds the leaves of one block's rows, for a group of members at a time. Members that can vote
// together do so on every row, which beats routing the third of them that each left out.
class BlockRouter {
 public:
  static constexpr std::size_t kGroup = 64;

  BlockRouter(const Features& features, std::size_t first_row, std::size_t rows, Job& job)
      : features_(features), first_row_(first_row), rows_(rows), job_(job) {}

  void start_group(std::span<const MemberPtr> members) {
    members_ = members;
    const auto take_votes = [&](std::size_t row, std::size_t first,
                                std::span<const std::int32_t> votes) {
      const std::size_t step = stride();
      std::int32_t* target = &votes_[first * step + row];
      for (std::size_t at = 0; at < votes.size(); ++at) target[at * step] = votes[at];
    };
    const Member& front = *members.front();
    has_votes_ = front.leaves().all_certain();
    if (!has_votes_) return;
    votes_.resize(members.size() * stride());
    has_votes_ = front.vote_together(members, features_.slice(first_row_, rows_), job_, take_votes);
  }

  void route(std::size_t member, std::span<const std::uint32_t> rows, std::uint32_t* leaves) const {
    if (!has_votes_) return members_[member]->route(features_, rows, leaves);
    const std::int32_t* votes = &votes_[member * stride()];
    for (const std::uint32_t row : rows)
      *leaves++ = static_cast<std::uint32_t>(votes[row - first_row_]);
  }

 private:
  // A power of two would crowd a row's votes into one cache set.
  [[nodiscard]] std::size_t stride() const { return round_up(rows_, 32) + 16; }

  const Features& features_;
  std::size_t first_row_;
  std::size_t rows_;
  Job& job_;
  std::span<const MemberPtr> members_;
  bool has_votes_ = false;
  // (members, stride)
  Buffer<std::int32_t> votes_;
};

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
      BlockRouter router(training_features, first_row, count, job);
      for (std::size_t index = 0; index < members; ++index) {
        job.checkpoint();
        if (index % BlockRouter::kGroup == 0) {
          router.start_group(
              std::span(state.members)
                  .subspan(first + index, std::min(BlockRouter::kGroup, members - index)));
        }
        const std::size_t found = left_out.list(index, first_row, first_row + count, listed.data());
        if (found == 0) continue;
        const std::span<const std::uint32_t> found_rows(listed.data(), found);
        router.route(index % BlockRouter::kGroup, found_rows, leaves.data());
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
