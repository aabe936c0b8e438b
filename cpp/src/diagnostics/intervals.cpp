// Conformal intervals from out-of-bag residuals.
//
// A row's scale is even + (1 - even) × its members' deviation / the mean deviation. The share
// `even` is chosen by the interval score, so a bag whose spread says nothing of its errors gets one
// width.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "bagblend/diagnostics.hpp"
#include "runtime/errors.hpp"

namespace bagblend {
namespace detail {
namespace {

constexpr std::array kEvenShares{0.5, 0.25, 0.1, 0.05};
constexpr double kLevelOfChoice = 0.9;
// With more of the weight unscored than this, the residuals would describe other data.
constexpr double kMostUnscored = 0.5;

struct ScoredRow {
  double residual;
  double deviation;
  // They add up to 1.
  double weight;
};

double mean_deviation(std::span<const ScoredRow> rows) {
  double sum = 0;
  double weight = 0;
  for (const ScoredRow& row : rows) {
    if (std::isnan(row.deviation)) continue;
    sum += row.weight * row.deviation;
    weight += row.weight;
  }
  return weight > 0 ? sum / weight : 0;
}

}  // namespace

// The residuals over their rows' scales, in order.
class ScaledResiduals {
 public:
  ScaledResiduals(std::span<const ScoredRow> rows, double even, double typical_deviation)
      : even_(even), slope_(even < 1 ? (1 - even) / typical_deviation : 0) {
    std::vector<std::pair<double, double>> sorted;
    sorted.reserve(rows.size());
    for (const ScoredRow& row : rows) {
      sorted.emplace_back(row.residual / scale(row.deviation), row.weight);
      new_weight_ += row.weight * row.weight;
    }
    std::ranges::sort(sorted);
    for (const auto& [value, weight] : sorted) {
      values_.push_back(value);
      weight_before_.push_back(weight_before_.back() + weight);
    }
  }

  [[nodiscard]] double scale(double deviation) const {
    return std::isnan(deviation) ? 1 : even_ + slope_ * deviation;
  }

  // The weight that may lie beyond each end, once the new row is counted there. It is negative if
  // the rows are too few. The margin keeps rounding from moving a rank that is a whole number.
  [[nodiscard]] double tail(double level) const {
    return (1 - level) / 2 * (1 + new_weight_) - new_weight_ * (1 - 1e-4);
  }

  [[nodiscard]] std::array<double, 2> bounds(double level) const {
    const double beyond = std::max(tail(level), 0.0);
    const auto first = weight_before_.begin();
    const auto lower = std::upper_bound(first, weight_before_.end() - 1, beyond) - 1;
    const auto upper =
        std::lower_bound(first + 1, weight_before_.end(), weight_before_.back() - beyond) - 1;
    return {values_[lower - first], values_[upper - first]};
  }

  // The mean width, plus a charge for each miss by its distance (Gneiting and Raftery, 2007).
  [[nodiscard]] double interval_score(std::span<const ScoredRow> rows) const {
    const auto [lower, upper] = bounds(kLevelOfChoice);
    double score = 0;
    for (const ScoredRow& row : rows) {
      const double unit = scale(row.deviation);
      const double miss = std::max({lower * unit - row.residual, row.residual - upper * unit, 0.0});
      score += row.weight * ((upper - lower) * unit + 2 / (1 - kLevelOfChoice) * miss);
    }
    return score;
  }

 private:
  double even_;
  double slope_;
  // What a new row weighs: the mean weight of a row that is drawn by weight.
  double new_weight_ = 0;
  std::vector<double> values_;
  // One per value, and then the total.
  std::vector<double> weight_before_{0};
};

namespace {

ScaledResiduals best_scaled(std::span<const ScoredRow> rows) {
  const double typical = mean_deviation(rows);
  ScaledResiduals best(rows, 1, typical);
  if (!std::isnormal(typical)) return best;
  for (const double even : kEvenShares) {
    ScaledResiduals next(rows, even, typical);
    if (next.interval_score(rows) < best.interval_score(rows)) best = std::move(next);
  }
  return best;
}

}  // namespace
}  // namespace detail

using detail::require;

PredictionIntervals::PredictionIntervals(const SamplingPlan& plan, std::span<const double> targets,
                                         std::span<const double> means,
                                         std::span<const double> deviations) {
  const Population population = plan.population();
  require(plan.sampling().scheme != Scheme::blocks,
          "the rows between a member's blocks are easier to predict than the future, so they "
          "cannot set the width of intervals. Calibrate on later rows instead.");
  require(targets.size() == population.rows && means.size() == population.rows &&
              (deviations.empty() || deviations.size() == population.rows),
          "prediction intervals need a target and a spread for each of the ", population.rows,
          " training rows.");

  const auto weights = population.weights;
  const double heaviest = weights.empty() ? 1 : std::ranges::max(weights);
  std::vector<detail::ScoredRow> rows;
  double total = 0;
  double scored = 0;
  for (std::size_t row = 0; row < population.rows; ++row) {
    const double weight = weights.empty() ? 1 : weights[row] / heaviest;
    const double residual = targets[row] - means[row];
    total += weight;
    if (weight == 0 || std::isnan(residual)) continue;
    const double deviation =
        deviations.empty() ? std::numeric_limits<double>::quiet_NaN() : deviations[row];
    require(std::isfinite(residual) && !std::isinf(deviation) && !(deviation < 0),
            "an out-of-bag residual or deviation is out of range. Use a larger unit.");
    rows.push_back({residual, deviation, weight});
    scored += weight;
    stops_at_zero_ = stops_at_zero_ && targets[row] >= 0;
  }
  require(total - scored <= detail::kMostUnscored * total,
          "there are too few members for prediction intervals: most training rows, by weight, "
          "were left out by none. Raise n_estimators or lower max_samples.");
  for (detail::ScoredRow& row : rows) row.weight /= scored;
  residuals_ = std::make_shared<const detail::ScaledResiduals>(detail::best_scaled(rows));
}

Matrix<double> PredictionIntervals::ends(std::span<const double> means,
                                         std::span<const double> deviations, double level) const {
  require(level > 0 && level < 1, "level must lie between 0 and 1, such as 0.9, not ", level, ".");
  require(residuals_->tail(level) >= 0, "there are too few out-of-bag rows for level=", level,
          ". Lower it, or fit on at least ", std::ceil((1 + level) / (1 - level) - 1e-6),
          " rows of like weight.");
  require(deviations.size() == means.size(), "there are ", means.size(), " means but ",
          deviations.size(), " deviations.");
  const std::array<double, 2> bounds = residuals_->bounds(level);
  Matrix<double> result(means.size(), 2);
  for (std::size_t row = 0; row < means.size(); ++row) {
    const double scale = residuals_->scale(deviations[row]);
    const double least =
        stops_at_zero_ ? std::min(means[row], 0.0) : -std::numeric_limits<double>::infinity();
    for (const std::size_t end : {0, 1}) {
      result.row(row)[end] = std::max(means[row] + bounds[end] * scale, least);
    }
  }
  return result;
}

}  // namespace bagblend
