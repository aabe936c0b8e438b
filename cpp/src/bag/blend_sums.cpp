#include "bag/blend_sums.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "bag/squares.hpp"
#include "runtime/errors.hpp"
#include "runtime/portable_math.hpp"
#include "runtime/strategy.hpp"

namespace bagblend::detail {
namespace {

constexpr std::size_t kMaxTableWidth = 4;

BlendFormula checked_formula(const Blend& blend, std::size_t members, std::size_t classes) {
  const ModelShape shape{.classes = classes};
  check_blend(blend, shape, members);
  return {blend, shape, members};
}

}  // namespace

BlendSums::BlendSums(const Blend& blend, std::size_t members, std::size_t rows, std::size_t width,
                     bool classify)
    : formula_(checked_formula(blend, members, classify ? width : 0)),
      members_(members),
      width_(width),
      sums_(checked_product(rows, width)),
      weights_(rows) {}

void BlendSums::keep_squares(std::optional<Signal> square) {
  squares_.resize(sums_.size());
  if (square) square_signals_.assign(width_, *square);
}

// Calls add(place, the row's first cell, the member's weight) for each of `count` rows.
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
    add(place, row * width_, weight);
  }
}

void BlendSums::add_leaves(std::size_t member, const Leaves& leaves,
                           std::span<const std::uint32_t> reached,
                           std::span<const std::uint32_t> rows) {
  const Signal signal = formula_.signal();
  // A stump's few leaves are quicker to add from a dense table. Adding 0 changes no bit.
  if (squares_.empty() && width_ <= kMaxTableWidth &&
      use_strategy(Strategy::leaf_tables, 4 * leaves.size() <= reached.size())) {
    std::vector<double> table(leaves.size() * width_);
    for (std::uint32_t leaf = 0; leaf < leaves.size(); ++leaf) {
      leaves.emit(leaf, signal, [&](std::size_t output, double amount) {
        table[leaf * width_ + output] = amount;
      });
    }
    add_rows(member, reached.size(), rows, [&](std::size_t place, std::size_t cell, double weight) {
      const double* amounts = &table[reached[place] * width_];
      for (std::size_t output = 0; output < std::min(width_, kMaxTableWidth); ++output)
        sums_[cell + output] += weight * amounts[output];
    });
    return;
  }
  if (squares_.empty()) {
    add_rows(member, reached.size(), rows, [&](std::size_t place, std::size_t cell, double weight) {
      leaves.emit(reached[place], signal, [&](std::size_t output, double amount) {
        sums_[cell + output] += weight * amount;
      });
    });
    return;
  }
  const Signal square = square_signals_.front();
  add_rows(member, reached.size(), rows, [&](std::size_t place, std::size_t cell, double weight) {
    const double estimate = leaves.estimate(reached[place]);
    sums_[cell] += weight * estimate;
    squares_[cell] += weight * square.amount(estimate);
  });
}

void BlendSums::add_outputs(std::size_t member, MatrixView<double> outputs,
                            std::span<const std::uint32_t> rows) {
  require(outputs.columns == width_, "a member gave ", outputs.columns, " outputs per row, not ",
          width_, ".");
  const auto finite = [&](std::size_t place, std::size_t output) {
    const double value = outputs(place, output);
    require(std::isfinite(value), "member ", member, " predicted ", value,
            ". Check its input and its parameters.");
    return value;
  };
  while (!squares_.empty() && square_signals_.size() < width_) {
    std::vector<double> column(outputs.rows);
    for (std::size_t place = 0; place < column.size(); ++place) {
      column[place] = finite(place, square_signals_.size());
    }
    square_signals_.push_back(square_signal(std::move(column)));
  }
  const Signal signal = formula_.signal();
  add_rows(member, outputs.rows, rows, [&](std::size_t place, std::size_t cell, double weight) {
    for (std::size_t output = 0; output < width_; ++output, ++cell) {
      const double value = finite(place, output);
      // Unlike a leaf's, these logarithms are not shifted, since no class is absent.
      sums_[cell] +=
          weight *
          (signal == Signal::log_probability ? portable_log(std::max(value, signal.floor)) : value);
      if (!squares_.empty()) squares_[cell] += weight * square_signals_[output].amount(value);
    }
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

Matrix<double> BlendSums::deviations() const {
  require(squares_.size() == sums_.size(), "the squares were not kept.");
  Matrix<double> result = means();
  for (std::size_t cell = 0; cell < sums_.size() && !square_signals_.empty(); ++cell) {
    const double count = weights_[cell / width_];
    double& value = result.row(0)[cell];
    value = sample_deviation(square_signals_[cell % width_], value, squares_[cell] / count, count);
  }
  return result;
}

}  // namespace bagblend::detail
