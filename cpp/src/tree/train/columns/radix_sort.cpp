#include "tree/train/columns/radix_sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <numeric>
#include <utility>

namespace bagblend::detail {
namespace {

constexpr std::size_t kFewItems = 40;
constexpr std::size_t kWidestDigit = 11;

}  // namespace

std::span<Keyed> radix_sort(std::span<Keyed> items, Keyed* spare, Job& job) {
  if (items.size() <= kFewItems) {
    std::sort(items.begin(), items.end());
    return items;
  }
  // Only the bits that differ need sorting, which for whole numbers are few.
  Keyed differing = 0;
  for (const Keyed item : items) differing |= item ^ items[0];
  differing &= keyed(~0U, 0);
  if (differing == 0) return items;
  const std::size_t lowest = std::countr_zero(differing);
  const std::size_t bits = std::bit_width(differing) - lowest;
  const std::size_t widest = std::min<std::size_t>(kWidestDigit, std::bit_width(items.size()));
  const std::size_t digit_bits = divide_up(bits, divide_up(bits, widest));
  const std::size_t digits = std::size_t{1} << digit_bits;
  const std::size_t mask = digits - 1;

  std::array<std::uint32_t, std::size_t{1} << kWidestDigit> counts;
  std::array<std::uint32_t, std::size_t{1} << kWidestDigit> places;
  std::fill_n(counts.begin(), digits, 0);
  for (const Keyed item : items) ++counts[(item >> lowest) & mask];
  for (std::size_t shift = lowest; shift < lowest + bits; shift += digit_bits) {
    job.checkpoint();
    std::exclusive_scan(counts.begin(), counts.begin() + digits, places.begin(), 0U);
    const std::size_t next = shift + digit_bits;
    if (next < lowest + bits) {
      std::fill_n(counts.begin(), digits, 0);
      for (const Keyed item : items) {
        spare[places[(item >> shift) & mask]++] = item;
        ++counts[(item >> next) & mask];
      }
    } else {
      for (const Keyed item : items) spare[places[(item >> shift) & mask]++] = item;
    }
    items = {std::exchange(spare, items.data()), items.size()};
  }
  return items;
}

}  // namespace bagblend::detail
