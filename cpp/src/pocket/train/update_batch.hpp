// The perceptron's path. It does not depend on the pocket, so it is walked first, a bounded
// batch of updates at a time, and its candidates are compared afterwards.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "pocket/train/sample.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/random.hpp"
#include "runtime/strategy.hpp"

namespace bagblend::detail {

// One batch, as a log of *versions* of planes: first those that it starts from, then the one (two
// classes) or two that each update changes. Candidate c is the state after c updates. The
// mean of each plane's versions closes the log.
class UpdateBatch {
 public:
  UpdateBatch(std::size_t classes, const Axes& axes, std::size_t most_updates);

  // Starts from w = 0.
  void reset();
  // Starts from the last candidate.
  void continue_from_end();

  [[nodiscard]] std::size_t planes() const { return latest.size(); }
  [[nodiscard]] std::size_t versions_of(std::size_t candidate) const {
    return planes() + candidate * (planes() == 1 ? 1 : 2);
  }
  // Writes which version of each plane the candidate has.
  void find(std::size_t candidate, std::vector<std::uint32_t>& versions) const;
  [[nodiscard]] double* exact(std::size_t version) { return &exact_[version * stride_]; }
  [[nodiscard]] const double* exact(std::size_t version) const {
    return &exact_[version * stride_];
  }
  // A line, padded with zeros.
  [[nodiscard]] std::int16_t* rounded(std::size_t version) { return &rounded_[version * length_]; }
  [[nodiscard]] const std::int16_t* rounded(std::size_t version) const {
    return &rounded_[version * length_];
  }

  // A *margin* is a rounded score (two classes), or the lead of the row's own class over the next
  // in units of largest_step. Above this band a row is surely right; below minus it, surely wrong.
  [[nodiscard]] double band(const PointTable& points) const {
    if (!is_screened) return std::numeric_limits<double>::infinity();
    return (planes() == 1 ? 1 : 2) * band_for(points.pairs(), largest_error, points.error());
  }

  // Without the screen, float64 decides every row of every candidate.
  const bool is_screened = use_strategy(Strategy::pocket_screen, true);
  std::size_t updates = 0;
  // By plane: its last version.
  std::vector<std::uint32_t> latest;
  // By version: its plane, and the worth of 1 in its rounded coordinates.
  std::vector<std::uint32_t> owners;
  std::vector<double> steps;
  // Over the versions so far.
  double largest_step = 0;
  double largest_error = 0;

 private:
  std::size_t stride_;
  std::size_t length_;
  Buffer<double> exact_;
  Buffer<std::int16_t> rounded_;
};

// The walk's randomness. Rows are tried in proportion to their mass until one is wrong; after
// most_tries() failures in a row, the mistakes are listed and one is picked from the list instead.
// Changing any of this changes every pocket fitted from a given seed.
struct WalkRandom {
  explicit WalkRandom(std::uint64_t key) : tries(derive(key, 0)), picks(derive(key, 1)) {}

  static std::size_t most_tries(const Sample& sample) { return 16 + sample.size() / 4; }

  Random tries;
  Random picks;
  // Tries are drawn ahead of their use, to fetch their rows early.
  std::array<std::uint32_t, 16> ahead{};
  std::size_t used = ahead.size();
};

BAGBLEND_DECLARE_KERNELS(
    // Makes up to `updates` updates. Returns true if it stopped at a candidate with no mistakes.
    bool walk(const Sample& sample, WalkRandom& random, std::size_t updates, UpdateBatch& batch);
    // The exact mass of a candidate's mistakes.
    std::uint64_t count_mistakes(const Sample& sample, const UpdateBatch& batch,
                                 std::size_t candidate);
    // Writes every row's margin under the batch's mean planes.
    void write_mean_margins(const Sample& sample, const UpdateBatch& batch, float* margins);
    // Adds to masses[c], for each listed candidate c (ascending), the coarse mass of the entries
    // whose margin is below `threshold`.
    void add_masses_below(double threshold, const Sample& sample, std::span<const Entry> entries,
                          const UpdateBatch& batch, std::span<const std::uint32_t> candidates,
                          std::uint64_t* masses);)

}  // namespace bagblend::detail
