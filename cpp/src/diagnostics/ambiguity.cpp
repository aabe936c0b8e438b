// The ambiguity decomposition, in one pass of the members over each block of rows.
#include <algorithm>
#include <numeric>

#include "bagblend/diagnostics.hpp"
#include "diagnostics/answers.hpp"
#include "runtime/errors.hpp"

namespace bagblend {
namespace detail {
namespace {

constexpr std::size_t kBlockRows = 4096;
constexpr std::size_t kBlockCells = std::size_t{1} << 18U;

class Block {
 public:
  Block(const BagState& state, const Dataset& data, std::size_t first_row, std::size_t rows)
      : state_(state), data_(data), first_row_(first_row), rows_(rows) {}

  // Welford's update of the errors keeps a small spread accurate beside a large error or offset.
  void decompose_targets(Ambiguity& result, Job& job) const {
    const double* const targets = &data_.targets[first_row_];
    double* const squares = &result.member_error[first_row_];
    double* const spreads = &result.spread[first_row_];
    std::vector<double> means(rows_);
    const double total = for_each_member(job, [&](const Answers& answers) {
      const double share = answers.weight / answers.weight_so_far;
      for (std::size_t row = 0; row < rows_; ++row) {
        const double error = answers.leaves.estimate(answers.reached[row]) - targets[row];
        const double step = error - means[row];
        means[row] += share * step;
        spreads[row] += answers.weight * step * (error - means[row]);
        squares[row] += answers.weight * error * error;
      }
    });
    for (std::size_t row = 0; row < rows_; ++row) {
      squares[row] /= total;
      spreads[row] /= total;
      result.ensemble_error[first_row_ + row] = means[row] * means[row];
    }
  }

  // Leaves list only the classes that they hold, so distances are expanded into inner products.
  void decompose_labels(Ambiguity& result, Job& job) const {
    const std::size_t classes = state_.shape.classes;
    const Signal signal = averaged_signal(state_.blend, state_.shape);
    std::vector<double> sums(rows_ * classes);
    std::vector<double> squares(rows_);
    const double total = for_each_member(job, [&](const Answers& answers) {
      for (std::size_t row = 0; row < rows_; ++row) {
        answers.leaves.emit(answers.reached[row], signal, [&](std::size_t label, double amount) {
          sums[row * classes + label] += answers.weight * amount;
          squares[row] += answers.weight * amount * amount;
        });
      }
    });
    for (std::size_t row = 0; row < rows_; ++row) {
      const std::size_t at = first_row_ + row;
      const auto truth = static_cast<std::size_t>(data_.labels[at]);
      double spread = squares[row] / total;
      for (std::size_t label = 0; label < classes; ++label) {
        const double mean = sums[row * classes + label] / total;
        const double error = label == truth ? 1 - mean : mean;
        spread -= mean * mean;
        result.ensemble_error[at] += error * error;
      }
      result.spread[at] = std::max(spread, 0.0);
      result.member_error[at] =
          std::max(1 + (squares[row] - 2 * sums[row * classes + truth]) / total, 0.0);
    }
  }

 private:
  struct Answers {
    const Leaves& leaves;
    const std::uint32_t* reached;
    double weight;
    double weight_so_far;
  };

  // Visits the members of positive weight, and returns their total weight.
  double for_each_member(Job& job, FunctionRef<void(const Answers&)> visit) const {
    const std::vector<double>& weights = state_.blend.weights;
    const double heaviest = weights.empty() ? 1 : std::ranges::max(weights);
    std::vector<std::uint32_t> listed(rows_);
    std::iota(listed.begin(), listed.end(), static_cast<std::uint32_t>(first_row_));
    Buffer<std::uint32_t> reached(rows_);
    double total = 0;
    for (std::size_t index = 0; index < state_.members.size(); ++index) {
      const double weight = weights.empty() ? 1 : weights[index] / heaviest;
      if (weight == 0) continue;
      job.checkpoint();
      const Member& member = *state_.members[index];
      member.route(data_.features, listed, reached.data());
      total += weight;
      visit({member.leaves(), reached.data(), weight, total});
    }
    return total;
  }

  const BagState& state_;
  const Dataset& data_;
  std::size_t first_row_;
  std::size_t rows_;
};

}  // namespace
}  // namespace detail

Ambiguity ambiguity(const Bag& bag, const Dataset& data, const Execution& execution) {
  using namespace detail;
  require(bag.blend().link == Link::average,
          "ambiguity needs a weighted average of the members, but this bag is a linear blend.");
  const BagState& state = bag.state();
  check_answers(state, data);
  Job job(execution);
  state.feature_check(data.features).check_all(job);

  const std::size_t rows = data.features.rows();
  const std::vector<double> zeros(rows);
  Ambiguity result{zeros, zeros, zeros};
  const std::size_t block_rows = std::min(
      {kBlockRows, divide_up(kBlockCells, state.shape.outputs()), divide_up(rows, job.threads())});
  job.for_each_block(rows, block_rows, 10.0 * static_cast<double>(rows * bag.size()),
                     [&](std::size_t first_row, std::size_t count, std::size_t /*worker*/) {
                       const Block block(state, data, first_row, count);
                       if (bag.classes() > 0) {
                         block.decompose_labels(result, job);
                       } else {
                         block.decompose_targets(result, job);
                       }
                     });
  return result;
}

}  // namespace bagblend
