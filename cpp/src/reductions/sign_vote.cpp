// Sums the votes in float or double. Only rows within rounding of a tie are recounted: in double
// if they were in float, and then exactly.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <type_traits>
#include <vector>

#include "bagblend/reductions.hpp"
#include "reductions/exact_sum.hpp"
#include "reductions/row_sums.hpp"
#include "reductions/weighting.hpp"
#include "runtime/errors.hpp"

namespace bagblend {
namespace detail {
namespace {

// With more members, float's bound would leave too many rows to recount.
constexpr std::size_t kMostScreenedMembers = 4096;

template <class T>
void check_votes(const MatrixView<T>& votes, std::size_t first, std::size_t count) {
  for (std::size_t row = first; row < first + count; ++row) {
    for (std::size_t member = 0; member < votes.columns; ++member) {
      const T vote = votes(row, member);
      require(vote == 1 || vote == -1, "the vote of member ", member, " in row ", row, " is ",
              std::setprecision(17), +vote,
              ", but votes must be +1 or -1. Use plurality_vote for other labels.");
    }
  }
}

template <class T>
bool is_positive(const MatrixView<T>& votes, std::size_t row, const Weighting& weighting,
                 ExactSum& exact) {
  for (std::size_t member = 0; member < votes.columns; ++member) {
    exact.add(weighting.exact(row, member), static_cast<std::int64_t>(votes(row, member)));
  }
  return exact.take_is_positive();
}

// `sum_block(block, weights, sums)` returns false if a vote is not ±1.
template <class Sum, class T, class SumBlock>
std::vector<std::int8_t> decide(const MatrixView<T>& votes, const Weighting& weighting,
                                const Execution& execution, const SumBlock& sum_block) {
  std::vector<std::int8_t> signs(votes.rows);
  const double error = weighting.relative_error<Sum>();
  const auto decide_block = [&](std::size_t first, const BlockWeights& block) {
    const std::size_t count = block.weights.rows;
    Buffer<Sum> sums(count);
    if (!sum_block(votes.slice(first, count), block.weights, sums.data())) {
      check_votes(votes, first, count);
    }
    std::transform(sums.begin(), sums.end(), &signs[first],
                   [](Sum sum) -> std::int8_t { return sum > 0 ? 1 : -1; });
    if (error == 0) return;
    ExactSum exact;
    for (std::size_t row = first; row < first + count; ++row) {
      const double mass = block.masses[row - first];
      if (std::abs(sums[row - first]) > error * mass) continue;
      double sum = 0;
      if constexpr (std::is_same_v<Sum, float>) {
        BAGBLEND_KERNEL(sum_votes)(votes.slice(row, 1), block.weights.slice(row - first, 1), &sum);
      }
      const bool is_sure = std::abs(sum) > weighting.relative_error<double>() * mass;
      signs[row] = (is_sure ? sum > 0 : is_positive(votes, row, weighting, exact)) ? 1 : -1;
    }
  };
  weighting.for_each_block(votes, 0.04 * sizeof(T), sizeof(double), execution, decide_block);
  return signs;
}

template <class T>
std::vector<std::int8_t> vote_by_sign(const MatrixView<T>& votes, const MemberWeights& weights,
                                      const Execution& execution) {
  const Weighting weighting(weights, WeightRule::shares, "votes", votes.rows, votes.columns);
  if constexpr (std::is_same_v<T, std::int8_t>) {
    if (weighting.is_shared() &&
        (votes.columns <= kMostScreenedMembers || weighting.relative_error<float>() == 0)) {
      const std::vector<float> rounded(weighting.shared().begin(), weighting.shared().end());
      const auto screen = [&](const MatrixView<T>& block, const auto& /*weights*/, float* sums) {
        return BAGBLEND_KERNEL(screen_votes)(
            block, {rounded.data(), block.rows, block.columns, 0, 1}, sums);
      };
      return decide<float>(votes, weighting, execution, screen);
    }
  }
  return decide<double>(votes, weighting, execution, BAGBLEND_KERNEL(sum_votes));
}

}  // namespace
}  // namespace detail

std::vector<std::int8_t> sign_vote(const Votes& votes, const MemberWeights& weights,
                                   const Execution& execution) {
  return std::visit(
      [&](const auto& view) { return detail::vote_by_sign(view, weights, execution); }, votes);
}

}  // namespace bagblend
