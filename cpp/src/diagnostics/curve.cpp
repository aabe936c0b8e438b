// The out-of-bag error after each member.
//
// Errors are totalled over runs of 64 rows, and the runs are added in order, so no sum depends on
// how the threads share the rows. Totals are recomputed, never adjusted, so no rounding builds up.
#include <algorithm>
#include <array>
#include <limits>

#include "bag/out_of_bag.hpp"
#include "bagblend/diagnostics.hpp"
#include "diagnostics/dataset_checks.hpp"

namespace bagblend {
namespace detail {
namespace {

constexpr std::size_t kRun = kOutOfBagRun;

struct Totals {
  double error = 0;
  // Negative for a run that a member left unchanged.
  double weight = -1;
};

double sum_run(const double* values) {
  std::array<double, 8> lanes{};
  for (std::size_t at = 0; at < kRun; at += lanes.size()) {
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) lanes[lane] += values[at + lane];
  }
  return ((lanes[0] + lanes[4]) + (lanes[1] + lanes[5])) +
         ((lanes[2] + lanes[6]) + (lanes[3] + lanes[7]));
}

// Each row's out-of-bag estimate so far, and its weighted error.
class RunningEstimates {
 public:
  RunningEstimates(const BagState& state, const Dataset& data, std::span<const double> weights,
                   Loss loss)
      : classes_(state.shape.classes),
        loss_(loss),
        data_(data),
        weights_(weights),
        signal_(averaged_signal(state.blend, state.shape)),
        sums_(checked_product(weights.size(), state.shape.outputs())),
        voters_or_leaders_(weights.size()),
        squared_sums_(weights.size()),
        errors_(round_up(weights.size(), kRun)),
        scored_(errors_.size()) {}

  // Writes the new totals of the runs that the block touches.
  void add(const OutOfBagBlock& block, Totals* runs) {
    for (std::size_t at = 0; at < block.rows.size(); ++at) {
      const std::size_t row = block.rows[at];
      const double error = add_leaf(row, block.leaves, block.reached[at]);
      errors_[row] = weights_[row] > 0 ? weights_[row] * error : 0;
      scored_[row] = weights_[row];
    }
    for (std::size_t run = block.rows.front() / kRun; run <= block.rows.back() / kRun; ++run) {
      runs[run] = {sum_run(&errors_[run * kRun]), sum_run(&scored_[run * kRun])};
    }
  }

 private:
  // Each returns the row's new error.
  double add_leaf(std::size_t row, const Leaves& leaves, std::uint32_t leaf) {
    if (classes_ == 0) return add_estimate(row, leaves, leaf);
    return loss_ == Loss::squared ? add_shares(row, leaves, leaf) : add_vote(row, leaves, leaf);
  }

  double add_estimate(std::size_t row, const Leaves& leaves, std::uint32_t leaf) {
    sums_[row] += leaves.estimate(leaf);
    const double error = sums_[row] / ++voters_or_leaders_[row] - data_.targets[row];
    return error * error;
  }

  // A leaf lists only the classes that it holds, so the square is expanded.
  double add_shares(std::size_t row, const Leaves& leaves, std::uint32_t leaf) {
    double* const sums = &sums_[row * classes_];
    leaves.emit(leaf, signal_, [&](std::uint32_t label, double amount) {
      squared_sums_[row] += amount * (2 * sums[label] + amount);
      sums[label] += amount;
    });
    const double voters = ++voters_or_leaders_[row];
    const double own = sums[data_.labels[row]];
    return std::max(1 + (squared_sums_[row] - 2 * own * voters) / (voters * voters), 0.0);
  }

  // Sums only grow, so only a class that gains can take the lead. A tie goes to the first.
  double add_vote(std::size_t row, const Leaves& leaves, std::uint32_t leaf) {
    double* const sums = &sums_[row * classes_];
    std::uint32_t leader = voters_or_leaders_[row];
    leaves.emit(leaf, signal_, [&](std::uint32_t label, double amount) {
      const double sum = sums[label] += amount;
      const double lead = sums[leader];
      const auto leads =
          std::uint32_t{sum > lead} | (std::uint32_t{sum == lead} & (label < leader));
      leader ^= (leader ^ label) & (0 - leads);
    });
    voters_or_leaders_[row] = leader;
    return static_cast<int>(leader != static_cast<std::uint32_t>(data_.labels[row]));
  }

  std::size_t classes_;
  Loss loss_;
  const Dataset& data_;
  std::span<const double> weights_;
  Signal signal_;
  std::vector<double> sums_;
  // For the squared loss, how many members have left the row out; else its leading class.
  std::vector<std::uint32_t> voters_or_leaders_;
  // Σ sum² over the classes.
  std::vector<double> squared_sums_;
  std::vector<double> errors_;
  std::vector<double> scored_;
};

}  // namespace
}  // namespace detail

OutOfBagCurve out_of_bag_curve(const Bag& bag, const Dataset& training, const Execution& execution,
                               Loss loss) {
  using namespace detail;
  std::vector<double> weights = check_training_data(bag.state(), training, loss, execution);
  const std::size_t rows = weights.size();
  const std::size_t runs = divide_up(rows, kRun);
  weights.resize(runs * kRun);
  double total_weight = 0;
  for (std::size_t run = 0; run < runs; ++run) total_weight += sum_run(&weights[run * kRun]);

  RunningEstimates estimates(bag.state(), training, {weights.data(), rows}, loss);
  const std::size_t batch = std::min(out_of_bag_batch(training.features), bag.size());
  std::vector<Totals> changes(batch * runs);
  std::vector<Totals> current(runs, {0, 0});
  OutOfBagCurve curve;
  const auto add_block = [&](const OutOfBagBlock& block) {
    estimates.add(block, &changes[block.member % batch * runs]);
  };
  const auto add_points = [&](std::size_t members) {
    for (std::size_t index = 0; index < members; ++index) {
      Totals whole{0, 0};
      for (std::size_t run = 0; run < runs; ++run) {
        const Totals change = std::exchange(changes[index * runs + run], {});
        if (change.weight >= 0) current[run] = change;
        whole.error += current[run].error;
        whole.weight += current[run].weight;
      }
      curve.error.push_back(whole.weight > 0 ? whole.error / whole.weight
                                             : std::numeric_limits<double>::quiet_NaN());
      curve.scored.push_back(whole.weight / total_weight);
    }
  };
  Job job(execution);
  sweep_out_of_bag(bag.state(), training.features, job, add_block, add_points);
  return curve;
}

}  // namespace bagblend
