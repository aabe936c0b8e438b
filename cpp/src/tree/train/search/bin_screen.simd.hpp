// For a vector of bins at a time: the gain of splitting after each, and a bound on the gain of any
// split inside it. See histogram.hpp.
#pragma once

#include <cstddef>
#include <limits>

#include "runtime/simd.hpp"
#include "tree/train/partial_vectors.simd.hpp"
#include "tree/train/search/entropy_terms.simd.hpp"
#include "tree/train/search/histogram.hpp"

BAGBLEND_SIMD_BEGIN

// A sum over the left side, for splits just before and just after each bin of a vector.
struct Ends {
  Reals before;
  Reals after;
};

struct Screened {
  Reals gains;
  Reals bounds;
};

class BinScreen {
 public:
  BinScreen(const Node& node, const Histogram& histogram, const Screen& screen)
      : node_(node), histogram_(histogram), screen_(screen), weight_(node.weight) {}

  Peaks run() {
    const Reals none = broadcast(kNone);
    const Reals min_weight = broadcast(node_.min_weight);
    Screened peaks{none, none};
    for (bin_ = 0; bin_ < histogram_.bins; bin_ += kRealLanes) {
      left_ = Ends{Reals{}, Reals{}};
      for (std::size_t label = 0; label < node_.totals.size(); ++label) {
        left_.before += ends(label).before;
        left_.after += ends(label).after;
      }
      legal_ = {maximum(left_.before, min_weight), minimum(left_.after, weight_ - min_weight)};
      auto [gains, bounds] = by_criterion();
      gains = minimum(left_.after, weight_ - left_.after) >= min_weight ? gains : none;
      gains = left_.after > left_.before ? gains : none;
      bounds = legal_.before <= legal_.after ? bounds : none;
      bounds = left_.after > left_.before + 1 ? bounds : none;
      store(screen_.gains + bin_, gains);
      store(screen_.bounds + bin_, bounds);
      peaks = {maximum(peaks.gains, gains), maximum(peaks.bounds, bounds)};
    }
    return {fold<Fold::most>(peaks.gains), fold<Fold::most>(peaks.bounds)};
  }

 private:
  static constexpr double kNone = -std::numeric_limits<double>::infinity();

  [[nodiscard, gnu::always_inline]] Ends ends(std::size_t plane) const {
    const double* sums = histogram_.plane(plane) + bin_;
    return {load(sums - 1) + screen_.start[plane], load(sums) + screen_.start[plane]};
  }

  [[gnu::always_inline]] Screened by_criterion() const {
    if (node_.criterion == Criterion::entropy) return by_entropy();
    if (node_.criterion == Criterion::error) return by_error();
    return by_variance();
  }

  // Squared error gains D² / (left × right), times a constant, where D sums the left side's
  // deviations from the node's mean; Gini is the same summed over class indicators. Inside a bin,
  // D is furthest out if all the rows above the mean come first, or all those below.
  [[nodiscard, gnu::always_inline]] Screened by_variance() const {
    Reals squares{};
    Reals reach{};
    Reals reach_squares{};
    const auto add = [&](Reals before, Reals after, Reals rise) __attribute__((always_inline)) {
      const Reals furthest = maximum(before + rise, rise - after);
      squares += after * after;
      reach += furthest;
      reach_squares += furthest * furthest;
    };
    if (node_.is_regression()) {
      const double mean = node_.totals[1] / weight_;
      const Ends below = ends(2);
      const Ends above = ends(3);
      add(below.before + above.before - mean * left_.before,
          below.after + above.after - mean * left_.after,
          above.after - above.before - mean * (ends(1).after - ends(1).before));
    } else {
      // Two classes mirror each other, so one will do.
      const std::size_t classes = node_.totals.size() == 2 ? 1 : node_.totals.size();
      for (std::size_t label = 0; label < classes; ++label) {
        const double share = node_.totals[label] * inverse_weight_;
        const Ends sums = ends(label);
        add(sums.before - share * left_.before, sums.after - share * left_.after,
            (sums.after - sums.before) * (1 - share));
      }
    }
    const Reals least_product =
        minimum(legal_.before * (weight_ - legal_.before), legal_.after * (weight_ - legal_.after));
    // A small side cannot hold a large D, which bounds the outermost bins.
    const Reals by_size = 2 * screen_.largest_deviation * reach;
    return {weight_ * squares / (left_.after * (weight_ - left_.after)),
            minimum(weight_ * reach_squares / least_product, by_size)};
  }

  // The gain is a convex term for each class, less a convex term of the left weight. With its
  // tangent at the bin's middle in place of the last, each class does best with all of its rows in
  // the bin on one side.
  [[nodiscard]] Screened by_entropy() const {
    const Reals middle = minimum(maximum((left_.before + left_.after) * 0.5, broadcast(1.0)),
                                 broadcast(weight_ - 1));
    const Reals right_log = rough_logs(weight_ - middle);
    const Reals slope = rough_logs(middle) - right_log;
    Screened result{-entropy_terms(left_.after) - entropy_terms(weight_ - left_.after),
                    -weight_ * right_log};
    for (std::size_t label = 0; label < node_.totals.size(); ++label) {
      const Ends sums = ends(label);
      const double total = node_.totals[label];
      const Reals before = entropy_terms(sums.before) + entropy_terms(total - sums.before);
      const Reals after = entropy_terms(sums.after) + entropy_terms(total - sums.after);
      result.gains += after;
      result.bounds += maximum(before - slope * sums.before, after - slope * sums.after);
    }
    return result;
  }

  // A side's errors never fall as rows join it, so no split inside a bin beats leaving the bin's
  // rows out of both sides.
  [[nodiscard]] Screened by_error() const {
    Ends most_left{};
    Reals most_right{};
    for (std::size_t label = 0; label < node_.totals.size(); ++label) {
      const Ends sums = ends(label);
      most_left = {maximum(most_left.before, sums.before), maximum(most_left.after, sums.after)};
      most_right = maximum(most_right, node_.totals[label] - sums.after);
    }
    const Reals right = most_right - (weight_ - left_.after);
    return {most_left.after - left_.after + right, most_left.before - left_.before + right};
  }

  const Node& node_;
  const Histogram histogram_;
  const Screen screen_;
  const double weight_;
  const double inverse_weight_ = 1 / weight_;
  std::size_t bin_ = 0;
  Ends left_{};
  // The left weights that a split inside the bin may have.
  Ends legal_{};
};

BAGBLEND_SIMD_END
