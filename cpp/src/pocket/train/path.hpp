// The perceptron's path. It does not depend on the pocket, so it is walked first, a *leg* of
// bounded length at a time, and its candidates are judged afterwards.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "pocket/train/sample.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/random.hpp"

namespace bagblend::detail {

// One leg, as a log of *versions* of planes: first those that it starts from, then the one (two
// classes) or two that each update changes. Candidate c is the state after c updates. The
// mean of each plane's versions closes the log.
class Leg {
 public:
  Leg(std::size_t classes, const Axes& axes, std::size_t most_updates);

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
  // A line, padded with zeros. Its offsets are written when the leg ends.
  [[nodiscard]] std::int16_t* rounded(std::size_t version) { return &rounded_[version * length_]; }
  [[nodiscard]] const std::int16_t* rounded(std::size_t version) const {
    return &rounded_[version * length_];
  }

  // A *margin* is a rounded score (two classes), or the lead of the row's own class over the next
  // in units of largest_step. Above this band a row is surely right; below minus it, surely wrong.
  [[nodiscard]] double band(const PointTable& points) const {
    return (planes() == 1 ? 1 : 2) * band_for(points.pairs(), largest_error, points.error());
  }

  Layout layout;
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
// patience() failures in a row, the mistakes are listed and one is picked from the list instead.
// Changing any of this changes every pocket fitted from a given seed.
struct Dice {
  explicit Dice(std::uint64_t key) : tries(derive(key, 0)), picks(derive(key, 1)) {}

  static std::size_t patience(const Sample& sample) { return 16 + sample.size() / 4; }

  Random tries;
  Random picks;
  // Tries are drawn ahead of their use, to fetch their rows early.
  std::array<std::uint32_t, 16> ahead{};
  std::size_t used = ahead.size();
};

BAGBLEND_DECLARE_KERNELS(
    // Makes up to `updates` updates. Returns true if it stopped at a candidate with no mistakes.
    bool walk(const Sample& sample, Dice& dice, std::size_t updates, Leg& leg);
    // The exact mass of a candidate's mistakes.
    std::uint64_t weigh_mistakes(const Sample& sample, const Leg& leg, std::size_t candidate);
    // Writes every row's margin under the leg's mean planes.
    void write_mean_margins(const Sample& sample, const Leg& leg, float* margins);
    // Adds to masses[c], for each listed candidate c (ascending), the coarse mass of the entries
    // whose margin is below `threshold`.
    void add_masses_below(double threshold, const Sample& sample, std::span<const Entry> entries,
                          const Leg& leg, std::span<const std::uint32_t> candidates,
                          std::uint64_t* masses);)

}  // namespace bagblend::detail
