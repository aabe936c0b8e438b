#include "bag/blend_sums.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/errors.hpp"
#include "runtime/portable_math.hpp"

namespace bagblend::detail {
namespace {

BlendFormula checked_formula(const Blend& blend, std::size_t members, std::size_t classes) {
  const ModelShape shape{.classes = classes};
  check_blend(blend, shape, members);
  return {blend, shape, members};
}

}  // namespace

BlendSums::BlendSums(const Blend& blend, std::size_t members, std::size_t rows, std::size_t width,
                     bool classify)
    : formula_(checked_formula(blend, members, classify ? width : 0)),
      floor_(blend.floor),
      members_(members),
      width_(width),
      sums_(checked_product(rows, width)),
      weights_(rows) {}

// Calls add(place, the row's sums, the member's weight) for each of `count` rows.
template <class Add>
void BlendSums::add_rows(std::size_t member, std::size_t count, std::span<const std::uint32_t> rows,
                         const Add& add) {
  const std::size_t expected = rows.empty() ? weights_.size() : rows.size();
  require(count == expected, "a member gave ", count, " predictions for ", expected, " rows.");
  require(member < members_, "there is no member ", member, " in a blend of ", members_, ".");
  const double weight = formula_.weight(member);
  if (weight == 0) return;
  for (std::size_t place = 0; place < count; ++place) {
    const std::size_t row = rows.empty() ? place : rows[place];
    weights_[row] += weight;
    add(place, &sums_[row * width_], weight);
  }
}

void BlendSums::add_leaves(std::size_t member, const Leaves& leaves,
                           std::span<const std::uint32_t> reached,
                           std::span<const std::uint32_t> rows) {
  const Signal signal = formula_.signal();
  add_rows(member, reached.size(), rows, [&](std::size_t place, double* sums, double weight) {
    leaves.emit(reached[place], signal,
                [&](std::size_t output, double amount) { sums[output] += weight * amount; });
  });
}

void BlendSums::add_outputs(std::size_t member, MatrixView<double> outputs,
                            std::span<const std::uint32_t> rows) {
  require(outputs.columns == width_, "a member gave ", outputs.columns, " outputs per row, not ",
          width_, ".");
  const bool takes_logs = formula_.signal() == Signal::log_probability;
  add_rows(member, outputs.rows, rows, [&](std::size_t place, double* sums, double weight) {
    for (std::size_t output = 0; output < width_; ++output) {
      const double value = outputs(place, output);
      require(std::isfinite(value), "member ", member, " predicted ", value,
              ". Check its input and its parameters.");
      sums[output] += weight * (takes_logs ? portable_log(std::max(value, floor_)) : value);
    }
  });
}

void BlendSums::add_votes(std::size_t member, MatrixView<std::int32_t> votes,
                          std::span<const std::uint32_t> rows) {
  add_rows(member, votes.rows, rows, [&](std::size_t place, double* sums, double weight) {
    const auto vote = static_cast<std::size_t>(votes(place, 0));
    require(vote < width_, "member ", member, " voted for a class that does not exist.");
    sums[vote] += weight;
  });
}

Matrix<double> BlendSums::scores() const {
  Matrix<double> scores(weights_.size(), width_);
  std::ranges::copy(sums_, scores.row(0));
  formula_.sums_to_scores({scores.row(0), sums_.size()});
  return scores;
}

Matrix<double> BlendSums::probabilities() const {
  Matrix<double> probabilities = scores();
  formula_.scores_to_probabilities({probabilities.row(0), sums_.size()});
  return probabilities;
}

Matrix<double> BlendSums::means() const {
  Matrix<double> means(weights_.size(), width_);
  for (std::size_t row = 0; row < means.rows(); ++row) {
    for (std::size_t output = 0; output < width_; ++output) {
      means.row(row)[output] = weights_[row] > 0 ? sums_[row * width_ + output] / weights_[row]
                                                 : std::numeric_limits<double>::quiet_NaN();
    }
  }
  return means;
}

}  // namespace bagblend::detail
