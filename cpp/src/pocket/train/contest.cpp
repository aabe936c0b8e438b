#include "pocket/train/contest.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace bagblend::detail {

namespace {

// A whole number of tiles on every instruction set.
constexpr std::size_t kRowGrain = 64;

using Versions = std::vector<std::uint32_t>;

bool have_equal_planes(const Leg& leg, std::size_t width, const Versions& firsts,
                       const Versions& seconds) {
  return std::ranges::equal(firsts, seconds, [&](std::uint32_t one, std::uint32_t other) {
    return std::equal(leg.exact(one), leg.exact(one) + width, leg.exact(other));
  });
}

}  // namespace

void Contest::start(const Sample& sample, const Leg& leg) {
  keep(sample, leg, 0);
  // Every score ties, so every row goes to class 0.
  fewest_ = 0;
  for (std::size_t index = 0; index < sample.size(); ++index) {
    fewest_ += sample.mass(index) * std::uint64_t{sample.entries[index].label != 0};
  }
}

void Contest::judge(const Sample& sample, const Leg& leg) {
  holder_ = 0;
  const std::uint32_t favourite = pick_favourite(sample, leg);
  weigh(sample, leg, favourite);
  order_rows(sample, leg);
  enter_all(leg);
  std::erase(runners_, favourite);
  eliminate(sample, leg);
  settle(sample, leg);
}

void Contest::keep(const Sample& sample, const Leg& leg, std::size_t candidate) {
  const std::size_t stride = sample.axes->stride();
  std::vector<std::uint32_t> versions;
  leg.find(candidate, versions);
  pocket_.resize(versions.size() * stride);
  for (std::size_t plane = 0; plane < versions.size(); ++plane) {
    std::copy_n(leg.exact(versions[plane]), stride, &pocket_[plane * stride]);
  }
  holder_ = candidate;
}

void Contest::enter_all(const Leg& leg) {
  runners_.resize(leg.updates);
  std::iota(runners_.begin(), runners_.end(), 1U);
  seen_.assign(leg.updates + 1, 0);
}

// Each heat sends the best quarter on to twice as many rows. A doubtful row counts against them.
std::uint32_t Contest::pick_favourite(const Sample& sample, const Leg& leg) {
  enter_all(leg);
  Random random(0);
  std::size_t rows = round_up(std::max<std::size_t>(sample.size() / 128, 1), kRowGrain);
  for (; runners_.size() > 1; rows *= 2) {
    const bool is_last = rows >= sample.size();
    order_.resize(std::min(rows, sample.size()));
    // One row from each stretch of the bag, which may be sorted by class.
    const std::size_t stretch = sample.size() / order_.size();
    for (std::size_t index = 0; index < order_.size(); ++index) {
      order_[index] = sample.entries[index * sample.size() / order_.size() +
                                     random.below(static_cast<std::uint32_t>(stretch))];
    }
    BAGBLEND_KERNEL(add_masses_below)(leg.band(*sample.points), sample, order_, leg, runners_,
                                      seen_.data());
    // Among equals the later is the better guess.
    const auto is_better = [&](std::uint32_t one, std::uint32_t other) {
      return std::pair(seen_[one], other) < std::pair(seen_[other], one);
    };
    std::vector<std::uint32_t> ranking = runners_;
    const auto cut = ranking.begin() + (is_last ? 1 : (std::ssize(ranking) + 2) / 4);
    std::ranges::nth_element(ranking, cut, is_better);
    std::erase_if(runners_, [&](std::uint32_t runner) { return !is_better(runner, *cut); });
  }
  return runners_[0];
}

void Contest::weigh(const Sample& sample, const Leg& leg, std::uint32_t candidate) {
  const std::uint64_t mistakes = BAGBLEND_KERNEL(weigh_mistakes)(sample, leg, candidate);
  if (!would_win(candidate, mistakes)) return;
  fewest_ = mistakes;
  keep(sample, leg, candidate);
}

// A counting sort by mass × the chance of a mistake, guessed from the mean planes' margin.
void Contest::order_rows(const Sample& sample, const Leg& leg) {
  const std::size_t size = sample.size();
  margins_.resize(size);
  BAGBLEND_KERNEL(write_mean_margins)(sample, leg, margins_.data());
  const float total = std::transform_reduce(margins_.begin(), margins_.end(), 1.0F, std::plus{},
                                            [](float margin) { return std::abs(margin); });
  const float spread = 0.7F * total / static_cast<float>(size);
  const float usual_mass =
      static_cast<float>(sample.starts.back() >> sample.coarse_shift) / static_cast<float>(size);
  ranks_.resize(size);
  const float* margins = margins_.data();
  const Entry* entries = sample.entries.data();
  std::uint8_t* ranks = ranks_.data();
  for (std::size_t index = 0; index < size; ++index) {
    const float margin = margins[index];
    const float chance = 1 - margin / std::sqrt(margin * margin + spread * spread);
    const auto mass = static_cast<float>(static_cast<std::int32_t>(entries[index].coarse_mass));
    const float yield = std::max(0x1p-27F, std::min(chance * mass / usual_mass, 0x1.Fp4F));
    // Eight ranks an octave, from the float's own bits.
    ranks[index] = static_cast<std::uint8_t>((std::bit_cast<std::uint32_t>(0x1.Fp4F) >> 20U) -
                                             (std::bit_cast<std::uint32_t>(yield) >> 20U));
  }
  std::array<std::uint32_t, 256> places{};
  for (const std::uint8_t rank : ranks_) ++places[rank];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  order_.resize(size);
  for (std::size_t index = 0; index < size; ++index)
    order_[places[ranks[index]]++] = entries[index];
}

// The mark stays put meanwhile, so idle threads can each take a share of the candidates.
void Contest::eliminate(const Sample& sample, const Leg& leg) {
  Job& job = sample.training->job;
  const std::size_t share = std::max<std::size_t>(
      64, divide_up(runners_.size(), job.has_spare_threads() ? job.threads() : 1));
  const double nanoseconds =
      0.002 * static_cast<double>(runners_.size() * sample.size() * sample.axes->stride());
  job.for_each_block(runners_.size(), share, nanoseconds,
                     [&](std::size_t first, std::size_t count, std::size_t /*worker*/) {
                       run_laps(sample, leg, {&runners_[first], &runners_[first] + count});
                     });
}

void Contest::run_laps(const Sample& sample, const Leg& leg, std::vector<std::uint32_t> runners) {
  const std::size_t lap = round_up(divide_up(sample.size(), 48), 2 * kRowGrain);
  // Nobody can drop out before the rows seen outweigh the mark.
  std::size_t end = 0;
  for (std::uint64_t covered = 0;
       end < order_.size() && (covered << sample.coarse_shift) < fewest_;) {
    covered += order_[end++].coarse_mass;
  }
  for (std::size_t first = 0; first < order_.size() && !runners.empty();) {
    end = std::min(round_up(end + 1, lap), order_.size());
    BAGBLEND_KERNEL(add_masses_below)(-leg.band(*sample.points), sample,
                                      std::span(order_).subspan(first, end - first), leg, runners,
                                      seen_.data());
    std::erase_if(runners, [&](std::uint32_t runner) { return is_out(sample, runner); });
    first = end;
  }
}

void Contest::settle(const Sample& sample, const Leg& leg) {
  std::erase_if(runners_, [&](std::uint32_t runner) { return is_out(sample, runner); });
  std::ranges::sort(runners_, {},
                    [&](std::uint32_t runner) { return std::pair(seen_[runner], runner); });
  // On few-valued data the path keeps returning to the same planes, with rows exactly on them.
  // Equal planes have seen equal mistakes, so the earliest of them comes first.
  std::vector<Versions> weighed;
  Versions versions;
  for (const std::uint32_t runner : runners_) {
    if (is_out(sample, runner)) continue;
    leg.find(runner, versions);
    const auto is_same = [&](const Versions& earlier) {
      return have_equal_planes(leg, sample.axes->width(), earlier, versions);
    };
    if (std::ranges::any_of(weighed, is_same)) continue;
    weigh(sample, leg, runner);
    weighed.push_back(versions);
  }
}

}  // namespace bagblend::detail
