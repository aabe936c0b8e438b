#include "sampling/quotas.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

#include "runtime/errors.hpp"

namespace bagblend::detail {
namespace {

// Rounds each share of `total` down, but not to 0, then settles the difference with the classes
// that were furthest from their share.
std::vector<std::size_t> apportion(std::size_t total, std::span<const double> weights) {
  const double total_weight = std::accumulate(weights.begin(), weights.end(), 0.0);
  const std::size_t least = total >= weights.size() ? 1 : 0;
  std::vector<double> shares;
  std::vector<std::size_t> quotas;
  for (const double weight : weights) {
    shares.push_back(static_cast<double>(total) * weight / total_weight);
    quotas.push_back(std::max(least, static_cast<std::size_t>(shares.back())));
  }

  std::size_t given = std::accumulate(quotas.begin(), quotas.end(), std::size_t{0});
  const bool adds = given < total;
  // Negating the label makes the first class win a tie.
  std::priority_queue<std::pair<double, std::ptrdiff_t>> furthest;
  const auto offer = [&](std::size_t label) {
    const double shortfall = shares[label] - static_cast<double>(quotas[label]);
    if (adds || quotas[label] > least) {
      furthest.emplace(adds ? shortfall : -shortfall, -static_cast<std::ptrdiff_t>(label));
    }
  };
  for (std::size_t label = 0; label < quotas.size(); ++label) offer(label);
  while (given != total) {
    const auto label = static_cast<std::size_t>(-furthest.top().second);
    furthest.pop();
    quotas[label] = adds ? quotas[label] + 1 : quotas[label] - 1;
    given = adds ? given + 1 : given - 1;
    offer(label);
  }
  return quotas;
}

}  // namespace

std::size_t total_quota(const Sampling& sampling, std::size_t units) {
  require(!(sampling.size && sampling.fraction), "give a sample's size or its fraction, not both.");
  auto quota = static_cast<double>(sampling.size.value_or(units));
  if (sampling.fraction) {
    require(*sampling.fraction > 0, "a sample's fraction (max_samples) must be above 0, not ",
            *sampling.fraction, ".");
    quota = std::max(1.0, std::floor(*sampling.fraction * static_cast<double>(units)));
  }
  require(quota >= 1 && quota <= kMaxCount, "a sample's size (max_samples) must be from 1 to ",
          kMaxCount, ", not ", quota, ".");
  const auto draws = static_cast<std::size_t>(quota);
  require(sampling.with_replacement || draws <= units, "cannot make ", draws, " draws from ", units,
          " without replacement. Lower the sample's size (max_samples) or draw with replacement.");
  return draws;
}

std::vector<std::size_t> class_quotas(const Sampling& sampling, std::span<const std::size_t> sizes,
                                      std::span<const double> weights) {
  const std::size_t total =
      total_quota(sampling, std::accumulate(sizes.begin(), sizes.end(), std::size_t{0}));
  if (sampling.scheme == Scheme::stratified) return apportion(total, weights);

  const std::size_t smallest = *std::min_element(sizes.begin(), sizes.end());
  const std::size_t each = sampling.size || sampling.fraction ? total / sizes.size() : smallest;
  require(each > 0, "a balanced sample of ", total, " cannot hold all ", sizes.size(),
          " classes. Raise the sample's size (max_samples).");
  require(sampling.with_replacement || each <= smallest, "a balanced sample needs ", each,
          " draws per class, but the smallest class has ", smallest,
          ". Lower the sample's size (max_samples) or draw with replacement.");
  std::vector<std::size_t> quotas(sizes.size(), each);
  return quotas;
}

}  // namespace bagblend::detail
