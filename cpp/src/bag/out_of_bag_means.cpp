// Out-of-bag estimates. There are three ways to sum a batch, and all give the bits of adding each
// row's members in order.
#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "bag/left_out_sums.hpp"
#include "bag/out_of_bag.hpp"

namespace bagblend {
namespace detail {
namespace {

// Adds members of two leaves to a block of rows, a group at a time.
class TwoLeafBlock {
 public:
  // Beyond this, most amounts are likely to be zero.
  static constexpr std::size_t kMostOutputs = 64;

  TwoLeafBlock(std::size_t rows, std::size_t outputs, double* sums)
      : rows_(rows),
        outputs_(outputs),
        sums_(sums),
        divided_(divide_up(rows, kRowsPerWord) * kGroup),
        amounts_(outputs * kGroup, {0, 0}) {}

  void add(const Member& member, Signal signal, const std::uint32_t* leaves,
           const std::uint64_t* left_out) {
    const auto [first, second] = member.two_leaves().value_or(std::array{0U, 0U});
    BAGBLEND_KERNEL(divide_rows)({leaves, rows_}, first, left_out, &divided_[waiting_], kGroup);
    LeafAmounts* const amounts = &amounts_[waiting_];
    member.leaves().emit(first, signal, [&](std::size_t output, double amount) {
      amounts[output * kGroup].first = amount;
    });
    member.leaves().emit(second, signal, [&](std::size_t output, double amount) {
      amounts[output * kGroup].second = amount;
    });
    if (++waiting_ == kGroup) flush();
  }

  void flush() {
    const auto add_amounts = BAGBLEND_KERNEL(add_amounts);
    std::array<double, kRowsPerWord> column{};
    for (std::size_t row = 0; row < rows_ && waiting_ > 0; row += kRowsPerWord) {
      const std::size_t count = std::min(kRowsPerWord, rows_ - row);
      for (std::size_t output = 0; output < outputs_; ++output) {
        double* const sums = sums_ + row * outputs_ + output;
        for (std::size_t at = 0; at < count; ++at) column[at] = sums[at * outputs_];
        add_amounts({&divided_[row / kRowsPerWord * kGroup], waiting_}, &amounts_[output * kGroup],
                    column.data());
        for (std::size_t at = 0; at < count; ++at) sums[at * outputs_] = column[at];
      }
    }
    std::ranges::fill(amounts_, LeafAmounts{0, 0});
    waiting_ = 0;
  }

 private:
  // Not a power of two, which would crowd a member's rows into one cache set.
  static constexpr std::size_t kGroup = 252;

  std::size_t rows_;
  std::size_t outputs_;
  double* sums_;
  std::size_t waiting_ = 0;
  // (words, kGroup) and (outputs, kGroup).
  Buffer<LeafRows> divided_;
  Buffer<LeafAmounts> amounts_;
};

bool add_two_leaves(const OutOfBagBatch& batch, Signal signal, Matrix<double>& sums) {
  const auto has_two = [](const MemberPtr& member) { return member->two_leaves().has_value(); };
  if (sums.columns() > TwoLeafBlock::kMostOutputs || !std::ranges::all_of(batch.members, has_two)) {
    return false;
  }
  batch.for_each_block([&](const Router& router, std::size_t first_row, std::size_t rows) {
    const RowSets left_out = batch.left_out.sets(first_row, first_row + rows);
    TwoLeafBlock block(rows, sums.columns(), sums.row(first_row));
    router.route(batch.features.slice(first_row, rows), batch.has_missing, left_out, batch.job,
                 [&](std::size_t index, const std::uint32_t* leaves) {
                   block.add(*batch.members[index], signal, leaves, &left_out(index, 0));
                 });
    block.flush();
  });
  return true;
}

// Votes are whole numbers, so they may be counted in any order.
bool add_votes(const OutOfBagBatch& batch, Matrix<double>& sums) {
  const Member& front = *batch.members.front();
  if (!front.leaves().all_certain()) return false;
  // (groups of 64 members, rows)
  Matrix<std::uint64_t> voters(divide_up(batch.members.size(), 64),
                               round_up(sums.rows(), kRowsPerWord));
  const RowSets left_out = batch.left_out.sets(0, sums.rows());
  batch.job.for_each_block(left_out.rows, 64, static_cast<double>(voters.rows() * voters.columns()),
                           [&](std::size_t first, std::size_t count, std::size_t /*worker*/) {
                             BAGBLEND_KERNEL(transpose_sets)(left_out.slice(first, count),
                                                             voters.row(first / 64));
                           });
  const auto count_votes = BAGBLEND_KERNEL(count_votes);
  return front.vote_together(
      batch.members, batch.features, batch.job,
      [&](std::size_t row, std::size_t first, std::span<const std::int32_t> votes) {
        count_votes(votes, voters(first / 64, row), {sums.row(row), sums.columns()});
      });
}

void add_leaves(const OutOfBagBatch& batch, Signal signal, Matrix<double>& sums) {
  batch.sweep([&](const OutOfBagBlock& block) {
    const Leaves& leaves = batch.members[block.member - batch.first_member]->leaves();
    for (std::size_t at = 0; at < block.rows.size(); ++at) {
      double* const row = sums.row(block.rows[at]);
      leaves.emit(block.leaves[at], signal,
                  [row](std::size_t output, double amount) { row[output] += amount; });
    }
  });
}

}  // namespace
}  // namespace detail

Matrix<double> Bag::out_of_bag(const Features& training_features,
                               const Execution& execution) const {
  using namespace detail;
  check_features_view(training_features);
  const std::size_t width = state_->shape.outputs();
  const Signal signal = averaged_signal(blend(), state_->shape);
  Matrix<double> means(training_features.rows(), width);
  std::fill_n(means.row(0), means.rows() * width, 0.0);
  std::vector<std::uint32_t> voters(round_up(means.rows(), kRowsPerWord));

  Job job(execution);
  for_each_out_of_bag_batch(*state_, training_features, job, [&](const OutOfBagBatch& batch) {
    BAGBLEND_KERNEL(count_members)(batch.left_out.sets(0, means.rows()), voters.data());
    if (!add_two_leaves(batch, signal, means) && !add_votes(batch, means)) {
      add_leaves(batch, signal, means);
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
