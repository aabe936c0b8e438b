#include <algorithm>

#include "bagblend/sampling.hpp"
#include "sampling/sampler.hpp"

namespace bagblend {
namespace {

template <class T>
bool same(std::span<const T> first, std::span<const T> second) {
  return std::equal(first.begin(), first.end(), second.begin(), second.end());
}

}  // namespace

SamplingPlan::SamplingPlan(const Population& population, const Sampling& sampling,
                           std::uint64_t seed)
    : sampler_(std::make_shared<const detail::Sampler>(population, sampling, seed)) {}

Population SamplingPlan::population() const { return sampler_->population(); }
const Sampling& SamplingPlan::sampling() const { return sampler_->sampling(); }
std::uint64_t SamplingPlan::seed() const { return sampler_->seed(); }
bool SamplingPlan::passes_weights_on() const { return sampler_->passes_weights_on(); }

std::vector<std::int32_t> SamplingPlan::rows(std::size_t member) const {
  std::vector<std::int32_t> rows;
  rows.reserve(sampler_->typical_size());
  sampler_->draw(member, [&](std::span<const std::uint32_t> chunk) {
    rows.insert(rows.end(), chunk.begin(), chunk.end());
  });
  return rows;
}

std::vector<std::uint32_t> SamplingPlan::columns(std::size_t member) const {
  return sampler_->columns(member);
}

std::uint64_t SamplingPlan::member_seed(std::size_t member) const {
  return sampler_->member_seed(member);
}

bool SamplingPlan::operator==(const SamplingPlan& other) const {
  const Population ours = population();
  const Population theirs = other.population();
  return seed() == other.seed() && sampling() == other.sampling() && ours.rows == theirs.rows &&
         ours.columns == theirs.columns && same(ours.weights, theirs.weights) &&
         same(ours.strata, theirs.strata) && same(ours.groups, theirs.groups);
}

}  // namespace bagblend
