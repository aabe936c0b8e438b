#include "tree/train/class_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "runtime/errors.hpp"

namespace bagblend::detail {
namespace {

std::vector<double> balanced_weights(const Training& training, const Tally& sample) {
  std::vector<double> weights(training.shape.classes);
  for (std::size_t index = 0; index < sample.rows.size(); ++index) {
    weights[training.labels[sample.rows[index]]] += sample.counts[index];
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const auto present = static_cast<double>(weights.size() - std::ranges::count(weights, 0.0));
  for (double& weight : weights) weight = weight > 0 ? total / (present * weight) : 0;
  return weights;
}

}  // namespace

std::span<const double> weigh_by_class(const ClassWeights& class_weight, const Training& training,
                                       Tally& sample, Buffer<double>& buffer) {
  if (std::holds_alternative<std::monostate>(class_weight)) return training.weights;
  const auto* given = std::get_if<std::vector<double>>(&class_weight);
  const std::vector<double> by_class = given ? *given : balanced_weights(training, sample);
  buffer.resize(training.labels.size());
  std::size_t kept = 0;
  for (std::size_t index = 0; index < sample.rows.size(); ++index) {
    const std::uint32_t row = sample.rows[kept] = sample.rows[index];
    sample.counts[kept] = sample.counts[index];
    buffer[row] = by_class[training.labels[row]];
    if (!training.weights.empty()) buffer[row] *= training.weights[row];
    require(std::isfinite(buffer[row]),
            "class_weight times a row's weight overflows. Scale one of them down.");
    kept += buffer[row] > 0;
  }
  require(kept > 0, "class_weight is 0 for every row that a tree was given. Give some of their ",
          "classes a positive weight.");
  sample.rows.resize(kept);
  sample.counts.resize(kept);
  return buffer;
}

}  // namespace bagblend::detail
