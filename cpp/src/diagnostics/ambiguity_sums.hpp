// The ambiguity decomposition of some rows, built up one member at a time. Native members bring
// their outputs as leaves, and other libraries' members as blocks of numbers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bagblend/diagnostics.hpp"

namespace bagblend::detail {

// In add(), weight(row) is the member's weight, and emit(row, take) calls take(output, amount) for
// its outputs. write() fills the rows of `result` from `first_row` on.

// Welford's update of the errors keeps a small spread accurate beside a large error or offset.
class TargetAmbiguity {
 public:
  // `targets` is (rows, outputs).
  explicit TargetAmbiguity(MatrixView<double> targets)
      : targets_(targets), rows_(targets.rows), means_(targets.rows * targets.columns) {}

  template <class Weight, class Emit>
  void add(const Weight& weight_of, const Emit& emit) {
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const double weight = weight_of(row);
      if (weight == 0) continue;
      Row& sums = rows_[row];
      const double share = weight / (sums.weight += weight);
      emit(row, [&](std::size_t output, double estimate) {
        double& mean = means_[row * targets_.columns + output];
        const double error = estimate - targets_(row, output);
        const double step = error - mean;
        mean += share * step;
        sums.spread += weight * step * (error - mean);
        sums.squares += weight * error * error;
      });
    }
  }

  void write(Ambiguity& result, std::size_t first_row) const {
    for (std::size_t row = 0, at = first_row; row < rows_.size(); ++row, ++at) {
      result.member_error[at] = rows_[row].squares / rows_[row].weight;
      result.spread[at] = rows_[row].spread / rows_[row].weight;
      for (const double mean : std::span(&means_[row * targets_.columns], targets_.columns)) {
        result.ensemble_error[at] += mean * mean;
      }
    }
  }

 private:
  struct Row {
    double weight = 0;
    double squares = 0;
    double spread = 0;
  };

  MatrixView<double> targets_;
  std::vector<Row> rows_;
  std::vector<double> means_;
};

// Leaves list only the classes that they hold, so distances are expanded into inner products.
class LabelAmbiguity {
 public:
  LabelAmbiguity(std::span<const std::int32_t> labels, std::size_t classes)
      : labels_(labels),
        classes_(classes),
        sums_(labels.size() * classes),
        squares_(labels.size()),
        weights_(labels.size()) {}

  template <class Weight, class Emit>
  void add(const Weight& weight_of, const Emit& emit) {
    for (std::size_t row = 0; row < labels_.size(); ++row) {
      const double weight = weight_of(row);
      weights_[row] += weight;
      emit(row, [&](std::size_t label, double amount) {
        sums_[row * classes_ + label] += weight * amount;
        squares_[row] += weight * amount * amount;
      });
    }
  }

  void write(Ambiguity& result, std::size_t first_row) const {
    for (std::size_t row = 0, at = first_row; row < labels_.size(); ++row, ++at) {
      const auto truth = static_cast<std::size_t>(labels_[row]);
      const double total = weights_[row];
      double spread = squares_[row] / total;
      for (std::size_t label = 0; label < classes_; ++label) {
        const double mean = sums_[row * classes_ + label] / total;
        const double error = label == truth ? 1 - mean : mean;
        spread -= mean * mean;
        result.ensemble_error[at] += error * error;
      }
      result.spread[at] = std::max(spread, 0.0);
      result.member_error[at] =
          std::max(1 + (squares_[row] - 2 * sums_[row * classes_ + truth]) / total, 0.0);
    }
  }

 private:
  std::span<const std::int32_t> labels_;
  std::size_t classes_;
  std::vector<double> sums_;
  std::vector<double> squares_;
  std::vector<double> weights_;
};

}  // namespace bagblend::detail
