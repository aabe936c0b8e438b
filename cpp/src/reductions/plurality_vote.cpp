// Totals the weight of each label in floating point, and compares exactly only the labels within
// rounding of the leader.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "bagblend/reductions.hpp"
#include "reductions/exact_sum.hpp"
#include "reductions/finite.hpp"
#include "reductions/row_sums.hpp"
#include "reductions/weighting.hpp"
#include "runtime/errors.hpp"

namespace bagblend {
namespace detail {
namespace {

constexpr double kNanosecondsPerLabel = 0.4;

// The labels lowest, lowest + 1, ..., lowest + count - 1.
struct Classes {
  std::int32_t lowest;
  std::size_t count;
};

std::pair<std::int64_t, std::int64_t> label_range(const Labels& labels) {
  std::pair<std::int64_t, std::int64_t> range;
  BAGBLEND_KERNEL(find_label_range)(labels, range.first, range.second);
  return range;
}

// Writes (rows, classes) totals. The method sets the order of the sums, so only the shape picks it.
template <class T>
void total_votes(const MatrixView<T>& labels, Classes classes, const MatrixView<double>& weights,
                 double* totals) {
  if (classes.count <= 4 && labels.columns >= 32) {
    Buffer<double> column(labels.rows);
    for (std::size_t slot = 0; slot < classes.count; ++slot) {
      const std::int32_t label = classes.lowest + static_cast<std::int32_t>(slot);
      BAGBLEND_KERNEL(sum_matches)(labels, label, weights, column.data());
      for (std::size_t row = 0; row < labels.rows; ++row) {
        totals[row * classes.count + slot] = column[row];
      }
    }
    return;
  }
  std::fill_n(totals, labels.rows * classes.count, 0.0);
  // Rows take turns, so that an addition never waits for the one before it.
  const std::size_t tile = labels.row_stride == 1 ? labels.rows : 8;
  for (std::size_t first = 0; first < labels.rows; first += tile) {
    const std::size_t end = std::min(first + tile, labels.rows);
    for (std::size_t member = 0; member < labels.columns; ++member) {
#pragma GCC unroll 4
      for (std::size_t row = first; row < end; ++row) {
        // Another thread may have changed the label since its range was checked.
        const std::size_t slot = std::min(static_cast<std::size_t>(labels(row, member)) -
                                              static_cast<std::size_t>(classes.lowest),
                                          classes.count - 1);
        totals[row * classes.count + slot] += weights(row, member);
      }
    }
  }
}

template <class T>
class PluralityVoter {
 public:
  PluralityVoter(const MatrixView<T>& labels, const Weighting& weighting)
      : labels_(labels), weighting_(weighting), error_(weighting.relative_error<double>()) {}

  void decide(std::size_t first, const BlockWeights& block, std::int64_t* winners) {
    const auto [lowest, highest] = label_range(labels_.slice(first, block.weights.rows));
    const auto most_classes = static_cast<std::int64_t>(16 * labels_.columns + 64);
    if (std::in_range<std::int32_t>(lowest) && std::in_range<std::int32_t>(highest) &&
        highest - lowest < most_classes) {
      const auto count = static_cast<std::size_t>(highest - lowest + 1);
      decide_by_table(first, block, {static_cast<std::int32_t>(lowest), count}, winners);
    } else {
      decide_by_sorting(first, block, winners);
    }
  }

 private:
  void decide_by_table(std::size_t first, const BlockWeights& block, Classes classes,
                       std::int64_t* winners) {
    for (std::size_t slot = 0; slot < classes.count; ++slot) {
      candidates_.push_back(classes.lowest + static_cast<std::int64_t>(slot));
    }
    const std::size_t rows = block.weights.rows;
    const std::size_t step = std::min(rows, divide_up(16384, classes.count));
    totals_.resize(step * classes.count);
    for (std::size_t start = 0; start < rows; start += step) {
      const std::size_t count = std::min(step, rows - start);
      total_votes(labels_.slice(first + start, count), classes, block.weights.slice(start, count),
                  totals_.data());
      for (std::size_t row = start; row < start + count; ++row) {
        winners[row] =
            winner(first + row, &totals_[(row - start) * classes.count], block.masses[row]);
      }
    }
  }

  void decide_by_sorting(std::size_t first, const BlockWeights& block, std::int64_t* winners) {
    std::vector<std::pair<std::int64_t, double>> votes(labels_.columns);
    for (std::size_t row = 0; row < block.weights.rows; ++row) {
      for (std::size_t member = 0; member < labels_.columns; ++member) {
        votes[member] = {labels_(first + row, member), block.weights(row, member)};
      }
      std::ranges::sort(votes);
      candidates_.clear();
      totals_.clear();
      for (const auto& [label, weight] : votes) {
        if (candidates_.empty() || candidates_.back() != label) {
          candidates_.push_back(label);
          totals_.push_back(0);
        }
        totals_.back() += weight;
      }
      winners[row] = winner(first + row, totals_.data(), block.masses[row]);
    }
  }

  std::int64_t winner(std::size_t row, const double* totals, double mass) {
    const std::size_t count = candidates_.size();
    double most = 0;
    for (std::size_t slot = 0; slot < count; ++slot) most = std::max(most, totals[slot]);
    const double within_reach = most - error_ * mass;
    std::size_t best = 0;
    std::size_t close = 0;
    for (std::size_t slot = count; slot-- > 0;) {
      const bool is_close = totals[slot] >= within_reach;
      best = is_close ? slot : best;
      close += is_close;
    }
    if (error_ == 0 || close == 1) return candidates_[best];
    for (std::size_t slot = best + 1; slot < count; ++slot) {
      if (totals[slot] >= within_reach && beats(row, candidates_[slot], candidates_[best])) {
        best = slot;
      }
    }
    return candidates_[best];
  }

  bool beats(std::size_t row, std::int64_t rival, std::int64_t leader) {
    for (std::size_t member = 0; member < labels_.columns; ++member) {
      const std::int64_t label{labels_(row, member)};
      exact_.add(weighting_.exact(row, member), int{label == rival} - int{label == leader});
    }
    return exact_.take_is_positive();
  }

  const MatrixView<T>& labels_;
  const Weighting& weighting_;
  double error_;
  // The labels that a row's totals stand for, ascending.
  std::vector<std::int64_t> candidates_;
  Buffer<double> totals_;
  ExactSum exact_;
};

template <class T>
std::vector<std::int64_t> find_winners(const MatrixView<T>& labels, const MemberWeights& weights,
                                       const Execution& execution) {
  const Weighting weighting(weights, WeightRule::shares, "labels", labels.rows, labels.columns);
  std::vector<std::int64_t> winners(labels.rows);
  weighting.for_each_block(
      labels, kNanosecondsPerLabel, sizeof(double), execution,
      [&](std::size_t first, const BlockWeights& block) {
        PluralityVoter<T>(labels, weighting).decide(first, block, &winners[first]);
      });
  return winners;
}

template <class T>
Matrix<double> tally(const MatrixView<T>& labels, std::size_t classes, const MemberWeights& weights,
                     const Execution& execution) {
  const Weighting weighting(weights, WeightRule::free, "labels", labels.rows, labels.columns);
  require(classes > 0 && classes <= kMaxCount, "the number of classes is ", classes,
          ", but it must be from 1 to ", kMaxCount, ".");
  Matrix<double> totals(labels.rows, classes);
  const auto tally_block = [&](std::size_t first, const BlockWeights& block) {
    const MatrixView<T> part = labels.slice(first, block.weights.rows);
    const auto [lowest, highest] = label_range(part);
    require(lowest >= 0 && std::cmp_less(highest, classes), "labels holds ",
            lowest < 0 ? lowest : highest, ", but the classes are numbered from 0 to ", classes - 1,
            ". Encode the labels in that range.");
    const std::span<double> written(totals.row(first), part.rows * classes);
    total_votes(part, {0, classes}, block.weights, written.data());
    require(are_finite(written), "a total of weights overflows a double. Scale the weights down.");
  };
  weighting.for_each_block(labels, kNanosecondsPerLabel, classes * sizeof(double), execution,
                           tally_block);
  return totals;
}

}  // namespace
}  // namespace detail

std::vector<std::int64_t> plurality_vote(const Labels& labels, const MemberWeights& weights,
                                         const Execution& execution) {
  return std::visit(
      [&](const auto& view) { return detail::find_winners(view, weights, execution); }, labels);
}

Matrix<double> vote_totals(const Labels& labels, std::size_t classes, const MemberWeights& weights,
                           const Execution& execution) {
  return std::visit(
      [&](const auto& view) { return detail::tally(view, classes, weights, execution); }, labels);
}

}  // namespace bagblend
