// Breiman's permutation importance: each member is scored on the rows that it left out.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "bag/permutation_router.hpp"
#include "bagblend/diagnostics.hpp"
#include "diagnostics/dataset_checks.hpp"
#include "runtime/errors.hpp"
#include "runtime/random.hpp"
#include "sampling/left_out.hpp"

namespace bagblend {
namespace detail {
namespace {

// Keeps shuffles apart from the samples that the same seed draws.
constexpr std::uint64_t kShuffleStream = 0x73687566666C65;
constexpr std::size_t kBatchCells = std::size_t{1} << 20U;

// Sattolo's shuffle: one random cycle, so that every row gets another's value.
void shuffle(std::span<std::uint32_t> rows, std::uint64_t seed, std::size_t member,
             std::size_t repeat) {
  Random random(derive(derive(mix(seed) ^ kShuffleStream, member), repeat));
  for (auto count = static_cast<std::uint32_t>(rows.size()); count > 1; --count) {
    std::swap(rows[count - 1], rows[random.below(count - 1)]);
  }
}

struct ImportanceInputs {
  const BagState& state;
  const Dataset& data;
  Shuffling shuffling;
  Loss loss;
  std::vector<double> weights;
  // Errors are measured in this power of two, so that their fourth powers stay in range.
  int exponent;
};

int exponent_of_targets(const Dataset& data, std::span<const double> weights) {
  double largest = 0;
  for (std::size_t row = 0; row < data.targets.size(); ++row) {
    if (weights[row] > 0) largest = std::max(largest, std::abs(data.targets[row]));
  }
  return std::isnormal(largest) ? std::ilogb(largest) : 0;
}

// Scores one member at a time.
class ImportanceScorer {
 public:
  explicit ImportanceScorer(const ImportanceInputs& inputs)
      : inputs_(inputs),
        per_unit_(std::ldexp(1.0, -inputs.exponent)),
        signal_(averaged_signal(inputs.state.blend, inputs.state.shape)),
        tile_rows_(permuted_tile_rows(inputs.data.features)),
        router_(inputs.state.ensemble->permutation_router(inputs.data.features)),
        leaves_(tile_rows_),
        errors_(tile_rows_) {}

  // Writes each column's rise in error. Returns false if the member left out too few rows.
  bool score(std::size_t index, const LeftOutRows& left_out, std::size_t place_in_batch,
             std::span<double> rises, Job& job) {
    const std::vector<double>& weights = inputs_.weights;
    rows_.resize(weights.size());
    rows_.resize(left_out.list(place_in_batch, 0, weights.size(), rows_.data()));
    std::erase_if(rows_, [&](std::uint32_t row) { return weights[row] == 0; });
    if (rows_.size() < 2) return false;

    const std::size_t number = inputs_.state.first_member + index;
    columns_ = inputs_.state.plan.columns(number);
    columns_.erase(std::unique(columns_.begin(), columns_.end()), columns_.end());
    std::ranges::fill(rises, 0.0);
    for (std::size_t repeat = 0; repeat < inputs_.shuffling.repeats; ++repeat) {
      donors_ = rows_;
      shuffle(donors_, inputs_.shuffling.seed, number, repeat);
      for (std::size_t first = 0; first < rows_.size(); first += tile_rows_) {
        job.checkpoint();
        add_tile(index, first, rises, job);
      }
    }
    double total = 0;
    for (const std::uint32_t row : rows_) total += weights[row];
    for (double& rise : rises) rise /= total * static_cast<double>(inputs_.shuffling.repeats);
    return true;
  }

 private:
  void add_tile(std::size_t index, std::size_t first, std::span<double> rises, Job& job) {
    const std::span rows(&rows_[first], std::min(tile_rows_, rows_.size() - first));
    const Leaves& leaves = inputs_.state.ensemble->leaves(index);
    const auto permuted =
        router_->route(index, columns_, rows, &donors_[first], leaves_.data(), job);
    for (std::size_t place = 0; place < rows.size(); ++place) {
      errors_[place] = error(leaves, leaves_[place], rows[place]);
    }
    for (const auto& [place, column, leaf] : permuted) {
      const std::uint32_t row = rows[place];
      rises[column] += inputs_.weights[row] * (error(leaves, leaf, row) - errors_[place]);
    }
  }

  [[nodiscard]] double error(const Leaves& leaves, std::uint32_t leaf, std::size_t row) const {
    if (leaves.classes() > 0) {
      const auto truth = static_cast<std::uint32_t>(inputs_.data.labels[row]);
      if (inputs_.loss == Loss::error_rate) return static_cast<int>(leaves.vote(leaf) != truth);
      double brier = 1;
      leaves.emit(leaf, signal_, [&](std::uint32_t label, double share) {
        brier += share * (share - 2 * static_cast<int>(label == truth));
      });
      return brier;
    }
    const double miss = (leaves.estimate(leaf) - inputs_.data.targets[row]) * per_unit_;
    return miss * miss;
  }

  const ImportanceInputs& inputs_;
  double per_unit_;
  Signal signal_;
  std::size_t tile_rows_;
  std::unique_ptr<PermutationRouter> router_;
  Buffer<std::uint32_t> rows_;
  Buffer<std::uint32_t> donors_;
  std::vector<std::uint32_t> columns_;
  Buffer<std::uint32_t> leaves_;
  Buffer<double> errors_;
};

// Welford's update; `deviation` holds the sum of squares until the end. `total` includes `weight`.
void add_member(const double* rises, double weight, double total, Importance& importance) {
  ++importance.members;
  for (std::size_t column = 0; column < importance.mean.size(); ++column) {
    const double step = rises[column] - importance.mean[column];
    importance.mean[column] += weight * step / total;
    importance.deviation[column] += weight * step * (rises[column] - importance.mean[column]);
  }
}

}  // namespace
}  // namespace detail

std::vector<std::uint32_t> importance_shuffle(std::size_t rows, std::uint64_t seed,
                                              std::size_t member, std::size_t repeat) {
  detail::require(rows <= kMaxCount, "a shuffle takes at most ", kMaxCount, " rows.");
  std::vector<std::uint32_t> donors(rows);
  std::iota(donors.begin(), donors.end(), 0U);
  detail::shuffle(donors, seed, member, repeat);
  return donors;
}

Importance out_of_bag_importance(const Bag& bag, const Dataset& training,
                                 const Shuffling& shuffling, const Execution& execution,
                                 Loss loss) {
  using namespace detail;
  require(shuffling.repeats >= 1, "importance needs at least one shuffle.");
  ImportanceInputs inputs{bag.state(),
                          training,
                          shuffling,
                          loss,
                          check_training_data(bag.state(), training, loss, execution),
                          0};
  inputs.exponent = exponent_of_targets(training, inputs.weights);

  const std::size_t rows = inputs.weights.size();
  const std::size_t columns = bag.columns();
  Job job(execution);
  const std::size_t batch =
      std::min(bag.size(), std::max(8 * job.threads(), kBatchCells / std::max(columns, rows / 64)));
  Matrix<double> rises(batch, columns);
  std::vector<std::uint8_t> scored(batch);
  PerWorker<ImportanceScorer> scorers(job);
  Importance importance{std::vector<double>(columns), std::vector<double>(columns)};
  const BlendFormula formula(bag.blend(), bag.state().shape, bag.size());
  double total_weight = 0;
  for (std::size_t first = 0; first < bag.size(); first += batch) {
    const std::size_t members = std::min(batch, bag.size() - first);
    const LeftOutRows left_out(bag.plan().sampler(), bag.first_member() + first, members, job);
    const double nanoseconds = 30.0 * static_cast<double>(rows * members);
    job.for_each(members, nanoseconds, [&](std::size_t index, std::size_t worker) {
      scored[index] = formula.weight(first + index) != 0 &&
                      scorers.get(worker, inputs)
                          .score(first + index, left_out, index, {rises.row(index), columns}, job);
    });
    for (std::size_t index = 0; index < members; ++index) {
      if (scored[index] == 0) continue;
      const double weight = std::abs(formula.weight(first + index));
      total_weight += weight;
      add_member(rises.row(index), weight, total_weight, importance);
    }
  }

  if (importance.members == 0) return importance;
  for (double& mean : importance.mean) mean = std::ldexp(mean, 2 * inputs.exponent);
  for (double& deviation : importance.deviation) {
    deviation = std::ldexp(std::sqrt(deviation / total_weight), 2 * inputs.exponent);
  }
  return importance;
}

}  // namespace bagblend
