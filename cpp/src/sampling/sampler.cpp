// Turns a sampling plan into pools. draws.cpp draws from them.
#include "sampling/sampler.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "bagblend/dataset.hpp"
#include "data/checks.hpp"
#include "data/kept_rows.hpp"
#include "runtime/errors.hpp"
#include "runtime/job.hpp"
#include "sampling/quotas.hpp"

namespace bagblend::detail {
namespace {

bool draws_by_class(const Sampling& sampling) {
  return sampling.scheme == Scheme::stratified || sampling.scheme == Scheme::balanced;
}

void check(const Population& population, const Sampling& sampling) {
  check_shape(population.rows, population.columns);
  check_weights(population.weights, population.rows);
  check_optional_length("groups", population.groups.size(), population.rows);
  check_optional_length("strata", population.strata.size(), population.rows);
  require(!draws_by_class(sampling) || !population.strata.empty(),
          "stratified and balanced sampling need class labels.");
  require(sampling.scheme != Scheme::blocks || population.groups.empty(),
          "blocks and groups both say which rows belong together. Use one of them.");
  const std::size_t columns = sampling.columns.value_or(population.columns);
  const std::size_t most = sampling.columns_with_replacement ? kMaxColumns : population.columns;
  require(columns >= 1 && columns <= most, "a member's columns (max_features) must number 1 to ",
          most, ", not ", columns, ".");
}

bool positive_weights_differ(std::span<const double> weights) {
  const auto first = std::find_if(weights.begin(), weights.end(), [](double w) { return w > 0; });
  return std::any_of(first, weights.end(), [&](double w) { return w > 0 && w != *first; });
}

}  // namespace

Sampler::Sampler(const Population& population, const Sampling& sampling, std::uint64_t seed)
    : rows_(population.rows),
      columns_(population.columns),
      weights_(population.weights.begin(), population.weights.end()),
      groups_(population.groups.begin(), population.groups.end()),
      sampling_(sampling),
      seed_(seed),
      kept_count_(population.rows) {
  check(population, sampling);
  if (draws_by_class(sampling)) strata_.assign(population.strata.begin(), population.strata.end());
  if (!weights_.empty() || !groups_.empty() || !strata_.empty()) {
    kept_ = rows_of_positive_weight(weights_, rows_);
    kept_count_ = kept_.size();
  }

  const bool weighted = positive_weights_differ(weights_);
  const bool draws_single_rows = groups_.empty() && sampling.scheme != Scheme::blocks;
  passes_weights_on_ = weighted && !(draws_single_rows && sampling.with_replacement);
  if (draws_single_rows) {
    const auto odds = weighted && !passes_weights_on_ ? weights_ : std::span<const double>{};
    largest_size_ = typical_size_ =
        form_pools(kept_count_, std::exchange(kept_, {}), strata_, odds);
  } else if (groups_.empty()) {
    form_blocks();
  } else {
    form_groups();
  }
}

std::size_t Sampler::form_pools(std::size_t count, std::vector<std::uint32_t> units,
                                std::span<const std::int32_t> strata,
                                std::span<const double> weights) {
  if (strata.empty()) {
    const std::size_t quota = total_quota(sampling_, count);
    const auto odds = pick(weights, units);
    // Listing 0, 1, ... would only add a lookup to every draw.
    if (!units.empty() && units.back() + 1 == count) units = {};
    pools_.emplace_back(count, quota, sampling_.with_replacement, std::move(units), odds);
    return quota;
  }

  std::map<std::int32_t, std::vector<std::uint32_t>> classes;
  for (const std::uint32_t unit : units) classes[strata[unit]].push_back(unit);
  const auto shares = weights.empty() ? std::vector<double>{} : relative_weights(weights);
  std::vector<std::size_t> sizes;
  std::vector<double> class_weights;
  for (const auto& [label, members] : classes) {
    sizes.push_back(members.size());
    double weight = 0;
    for (const std::uint32_t unit : members) weight += shares.empty() ? 1 : shares[unit];
    class_weights.push_back(weight);
  }
  const auto quotas = class_quotas(sampling_, sizes, class_weights);
  for (const auto& [label, members] : classes) {
    pools_.emplace_back(members.size(), quotas[pools_.size()], sampling_.with_replacement, members,
                        pick(weights, members));
  }
  return std::accumulate(quotas.begin(), quotas.end(), std::size_t{0});
}

void Sampler::form_groups() {
  std::stable_sort(kept_.begin(), kept_.end(),
                   [&](std::uint32_t a, std::uint32_t b) { return groups_[a] < groups_[b]; });
  std::map<std::int32_t, std::size_t> class_sizes;
  if (!strata_.empty()) {
    for (const std::uint32_t row : kept_) ++class_sizes[strata_[row]];
  }
  const auto rarity = [&](std::int32_t label) { return std::pair{class_sizes[label], label}; };
  std::vector<std::int32_t> group_strata;
  std::size_t largest_group = 0;
  for (std::uint32_t at = 0; at < kept_.size(); ++at) {
    const std::uint32_t row = kept_[at];
    if (at == 0 || groups_[row] != groups_[kept_[at - 1]]) {
      group_starts_.push_back(at);
      if (!strata_.empty()) group_strata.push_back(strata_[row]);
    }
    largest_group = std::max<std::size_t>(largest_group, at + 1 - group_starts_.back());
    if (strata_.empty() || strata_[row] == group_strata.back()) continue;
    require(sampling_.scheme != Scheme::balanced,
            "balanced sampling needs each group to be of one class, but the group of row ", row,
            " holds several. Use stratified or uniform sampling.");
    // The group counts as its rarest class, which keeps that class in every sample.
    if (rarity(strata_[row]) < rarity(group_strata.back())) group_strata.back() = strata_[row];
  }
  const std::size_t count = group_starts_.size();
  group_starts_.push_back(static_cast<std::uint32_t>(kept_count_));

  std::vector<std::uint32_t> units(count);
  std::iota(units.begin(), units.end(), 0U);
  const std::size_t draws = form_pools(count, std::move(units), group_strata, {});
  typical_size_ = divide_up(draws * kept_count_, count);
  require(typical_size_ <= kMaxCount, "bags of ", draws, " groups would pass the limit of ",
          kMaxCount, " rows. Lower the bag's size (max_samples).");
  largest_size_ =
      std::min(draws * largest_group, sampling_.with_replacement ? kMaxCount : kept_count_);
}

// With replacement the units are the rows where a block may start. Without, each block shrinks to
// one slot among the rows that stay out, so that distinct slots give disjoint blocks.
void Sampler::form_blocks() {
  const std::size_t length = sampling_.block_length;
  require(length >= 1 && length <= kept_count_, "the block length must be from 1 to the ",
          kept_count_, " rows, not ", length, ".");
  largest_size_ = typical_size_ = total_quota(sampling_, kept_count_);
  const std::size_t blocks = divide_up(typical_size_, length);
  const std::size_t slots =
      sampling_.with_replacement ? kept_count_ : kept_count_ - typical_size_ + blocks;
  pools_.emplace_back(slots, blocks, sampling_.with_replacement);
}

std::size_t Sampler::columns_per_member() const { return sampling_.columns.value_or(columns_); }

bool Sampler::uses_all_columns() const {
  return columns_per_member() == columns_ && !sampling_.columns_with_replacement;
}

}  // namespace bagblend::detail
