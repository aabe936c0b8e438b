#include "diagnostics/jackknife.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "bag/state.hpp"
#include "bagblend/diagnostics.hpp"
#include "runtime/errors.hpp"
#include "sampling/left_out.hpp"

namespace bagblend {
namespace detail {
namespace {

// A few rows that no member left out can be set aside, since chance alone picks them. More than
// this share means that the rest have too few members to stand in for the bag.
constexpr double kMostUnscored = 0.02;
// A residual plus a difference of estimates, and the gap between two of those, must be finite.
constexpr double kLargest = std::numeric_limits<double>::max() / 8;

// The guarantee rests on the training rows and a new one being interchangeable.
void require_exchangeable(const SamplingPlan& plan, std::span<const std::uint32_t> kept) {
  const Population population = plan.population();
  require(population.groups.empty(),
          "prediction intervals need independent rows, but the bag was fitted with groups. "
          "Calibrate on held-out groups instead.");
  require(plan.sampling().scheme == Scheme::uniform,
          "prediction intervals need independent rows drawn one by one, but the bag was fitted "
          "with blocks or strata. Calibrate on held-out rows instead.");
  const auto is_like_first = [&](std::uint32_t row) {
    return population.weights[row] == population.weights[kept.front()];
  };
  require(population.weights.empty() || std::ranges::all_of(kept, is_like_first),
          "prediction intervals need rows that count alike, but the bag was fitted with unequal "
          "sample weights. Fit it without them.");
}

// How far from each end of the proposals the interval lies; 0 if it would be unbounded.
std::size_t rank_for(double level, std::size_t rows) {
  const auto places = static_cast<double>(rows + 1);
  double covered = std::ceil(level * places);
  // The product can round up past a whole number, as 0.55 × 100 does.
  if ((covered - 1) / places >= level) --covered;
  return static_cast<std::size_t>(places - covered);
}

std::vector<std::uint32_t> scored_by_residual(const SamplingPlan& plan, std::size_t members,
                                              std::span<const double> residuals) {
  std::vector<std::uint32_t> rows =
      rows_of_positive_weight(plan.population().weights, residuals.size());
  require_exchangeable(plan, rows);
  const std::size_t all = rows.size();
  const std::size_t unscored =
      std::erase_if(rows, [&](std::uint32_t row) { return std::isnan(residuals[row]); });
  require(static_cast<double>(unscored) <= kMostUnscored * static_cast<double>(all),
          "there are too few members for prediction intervals: ", unscored, " of the ", all,
          " training rows were left out by none of the ", members,
          ". Raise n_estimators or lower max_samples.");
  std::ranges::sort(rows, std::greater{},
                    [&](std::uint32_t row) { return std::abs(residuals[row]); });
  return rows;
}

Matrix<std::uint64_t> left_out_by_row(const SamplingPlan& plan, std::size_t members,
                                      std::span<const std::uint32_t> order, Job& job) {
  const std::size_t rows = plan.population().rows;
  Matrix<std::uint64_t> table(divide_up(members, 64), order.size());
  const double nanoseconds = 2.0 * static_cast<double>(rows * members);
  job.for_each_block(members, 64, nanoseconds, [&](std::size_t first, std::size_t count, auto) {
    const LeftOutRows left_out(plan.sampler(), first, count, job);
    Buffer<std::uint64_t> words(round_up(rows, kRowsPerWord));
    BAGBLEND_KERNEL(transpose_sets)(left_out.sets(0, rows), words.data());
    std::ranges::transform(order, table.row(first / 64), [&](auto row) { return words[row]; });
  });
  return table;
}

void check_estimates(MatrixView<double> estimates) {
  const double limit = kLargest / static_cast<double>(estimates.columns);
  for (std::size_t row = 0; row < estimates.rows; ++row) {
    for (std::size_t member = 0; member < estimates.columns; ++member) {
      require(std::abs(estimates(row, member)) <= limit, "member ", member, " predicts ",
              estimates(row, member), ", around which there is no interval.");
    }
  }
}

}  // namespace
}  // namespace detail

Jackknife::Jackknife(const SamplingPlan& plan, std::size_t members,
                     std::span<const double> residuals, double level, const Execution& execution) {
  using namespace detail;
  check_member_range(0, members);
  require(level >= 0.5 && level < 1, "level must be at least 0.5 and below 1, not ", level, ".");
  require(residuals.size() == plan.population().rows, "there are ", residuals.size(),
          " residuals for ", plan.population().rows, " training rows.");
  const std::vector<std::uint32_t> order = scored_by_residual(plan, members, residuals);
  const std::size_t rank = rank_for(level, order.size());
  require(rank > 0, "there are too few out-of-bag rows for level ", level, ": with ", order.size(),
          " of them, it can be at most ", order.size(), "/", order.size() + 1,
          ". Lower the level, or fit on more rows.");

  Job job(execution);
  ScoredRows scored{members,
                    rank,
                    {},
                    std::vector<double>(order.size()),
                    left_out_by_row(plan, members, order, job)};
  for (std::size_t word = 0; word < scored.left_out.rows(); ++word) {
    job.checkpoint();
    for (std::size_t at = 0; at < order.size(); ++at) {
      scored.shares[at] += std::popcount(scored.left_out(word, at));
    }
  }
  for (std::size_t at = 0; at < order.size(); ++at) {
    const double residual = std::abs(residuals[order[at]]);
    require(scored.shares[at] > 0 && residual <= kLargest, "row ", order[at],
            " cannot have the out-of-bag residual ", residual, ".");
    scored.shares[at] = 1 / scored.shares[at];
    scored.residuals.push_back(residual);
  }
  rows_ = std::make_shared<const ScoredRows>(std::move(scored));
}

Matrix<double> Jackknife::intervals(MatrixView<double> estimates,
                                    const Execution& execution) const {
  using namespace detail;
  constexpr std::size_t kBlockRows = 8;
  require(estimates.columns == rows_->members, "there are estimates from ", estimates.columns,
          " members, not ", rows_->members, ".");
  Matrix<double> ends(estimates.rows, 2);
  Job job(execution);
  PerWorker<Buffer<double>> workspaces(job);
  const double nanoseconds = static_cast<double>(estimates.rows * rows_->left_out.rows()) *
                             static_cast<double>(rows_->residuals.size() + 256);
  job.for_each_block(estimates.rows, kBlockRows, nanoseconds,
                     [&](std::size_t first, std::size_t count, std::size_t worker) {
                       const MatrixView<double> block = estimates.slice(first, count);
                       check_estimates(block);
                       BAGBLEND_KERNEL(bound_rows)
                       (*rows_, block, ends.row(first), workspaces.get(worker), job);
                     });
  return ends;
}

}  // namespace bagblend
