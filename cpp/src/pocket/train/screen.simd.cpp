// Many candidates against many rows: a tile of rows is laid side by side in a panel, and every
// candidate's planes pass over it.
#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "pocket/model/product.simd.hpp"
#include "pocket/train/update_batch.hpp"
#include "runtime/transpose.simd.hpp"

BAGBLEND_SIMD_BEGIN

namespace {

using Floats = Vec<float>;
constexpr std::size_t kTileRows = kTileVectors * kInts;

struct RowTile {
  explicit RowTile(const PointTable& table)
      : points(table), panel(2 * kTileRows * round_up(table.pairs(), kInts)) {}

  // Takes the first rows of `entries`, and starts to fetch the next. Spare lanes have no mass.
  void pack(std::span<const Entry> entries) {
    const std::int16_t* lines[kTileRows];
    for (std::size_t lane = 0; lane < kTileRows; ++lane) {
      const Entry entry = lane < entries.size() ? entries[lane] : Entry{};
      lines[lane] = points[entry.slot];
      labels[lane] = static_cast<std::int32_t>(entry.label);
      masses[lane] = static_cast<std::int32_t>(entry.coarse_mass);
    }
    std::int16_t* const target = panel.data();
    for (std::size_t lane = 0; lane < kTileRows; lane += kInts) {
      for (std::size_t pair = 0; pair < points.pairs(); pair += kInts) {
        Ints square[kInts];
#pragma GCC unroll 16
        for (std::size_t at = 0; at < kInts; ++at) {
          square[at] = load_pairs(lines[lane + at] + 2 * pair);
        }
        transpose(square);
#pragma GCC unroll 16
        for (std::size_t at = 0; at < kInts; ++at) {
          store(target + 2 * ((pair + at) * kTileRows + lane), square[at]);
        }
      }
    }
    for (std::size_t next = kTileRows; next < minimum(2 * kTileRows, entries.size()); ++next) {
      points.prefetch(entries[next].slot);
    }
  }

  // Calls sink.take(i, scores of the tile's rows) for each line i in turn.
  template <std::size_t Height = kTileHeight, class Sink>
  void multiply(std::span<const std::int16_t* const> lines, Sink& sink, std::size_t first = 0) {
    for (; first + Height <= lines.size(); first += Height) {
      Ints scores[Height * kTileVectors];
      multiply_tile<kTileRows, kTileVectors>(&lines[first], panel.data(), points.pairs(), scores);
#pragma GCC unroll 8
      for (std::size_t line = 0; line < Height; ++line)
        sink.take(first + line, scores + line * kTileVectors);
    }
    if constexpr (Height > 1) multiply<Height / 2>(lines, sink, first);
  }

  // Adds the masses of the rows whose margin is below `threshold` to one vector of totals.
  template <class Margins>
  [[gnu::always_inline]] void add_below(const Margins* margins, Margins threshold,
                                        std::int32_t* totals) const {
    Ints sum = load(totals);
#pragma GCC unroll 4
    for (std::size_t part = 0; part < kTileVectors; ++part) {
      sum = margins[part] < threshold ? sum + load(masses + part * kInts) : sum;
    }
    store(totals, sum);
  }

  const PointTable& points;
  Buffer<std::int16_t> panel;
  alignas(64) std::int32_t labels[kTileRows] = {};
  alignas(64) std::int32_t masses[kTileRows] = {};
};

// Two classes: a candidate is one line, and its scores are its margins.
struct TwoClasses {
  const RowTile& tile;
  std::int32_t threshold;
  std::int32_t* totals;

  [[gnu::always_inline]] void take(std::size_t line, const Ints* scores) const {
    tile.add_below(scores, broadcast(threshold), totals + line * kInts);
  }
};

// More classes: only the planes that changed since the last listed candidate are scored.
class ManyClasses {
 public:
  ManyClasses(const RowTile& tile, const UpdateBatch& batch,
              std::span<const std::uint32_t> candidates, double threshold, std::int32_t* totals)
      : tile_(tile),
        threshold_(static_cast<float>(threshold)),
        totals_(totals),
        rivals_(batch.planes() * kTileRows, kNoRival) {
    std::vector<std::size_t> listed_for(batch.planes(), candidates.size());
    std::size_t start = 0;
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      const std::size_t end = batch.versions_of(candidates[index]);
      for (std::size_t version = end; version-- > start;) {
        const std::uint32_t label = batch.owners[version];
        if (std::exchange(listed_for[label], index) == index) continue;
        lines.push_back(batch.rounded(version));
        changes_.push_back(
            {static_cast<float>(batch.steps[version] / batch.largest_step), label, kNone});
      }
      changes_.back().completes = static_cast<std::uint32_t>(index);
      start = end;
    }
  }

  [[gnu::always_inline]] void take(std::size_t line, const Ints* scores) {
    const Change change = changes_[line];
    float* rivals = &rivals_[change.label * kTileRows];
#pragma GCC unroll 4
    for (std::size_t part = 0; part < kTileVectors; ++part) {
      const std::size_t at = part * kInts;
      const Floats values = __builtin_convertvector(scores[part], Floats) * change.step;
      const auto is_own = load(tile_.labels + at) == static_cast<std::int32_t>(change.label);
      store(own_ + at, is_own ? values : load(own_ + at));
      store(rivals + at, is_own ? broadcast(kNoRival) : values);
    }
    if (change.completes == kNone) return;
    Floats best[kTileVectors];
    find_largest(rivals_.data(), rivals_.size() / kTileRows, best);
#pragma GCC unroll 4
    for (std::size_t part = 0; part < kTileVectors; ++part) {
      best[part] = load(own_ + part * kInts) - best[part];
    }
    tile_.add_below(best, broadcast(threshold_), totals_ + change.completes * kInts);
  }

  std::vector<const std::int16_t*> lines;

 private:
  static constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();
  static constexpr float kNoRival = -1e30F;

  struct Change {
    float step;
    std::uint32_t label;
    // The place in the list of the candidate that is whole after this change, or kNone.
    std::uint32_t completes;
  };

  [[gnu::always_inline]] static void find_largest(const float* values, std::size_t count,
                                                  Floats (&best)[kTileVectors]) {
#pragma GCC unroll 4
    for (std::size_t part = 0; part < kTileVectors; ++part)
      best[part] = load(values + part * kInts);
    for (std::size_t index = 1; index < count; ++index) {
#pragma GCC unroll 4
      for (std::size_t part = 0; part < kTileVectors; ++part) {
        best[part] = maximum(best[part], load(values + index * kTileRows + part * kInts));
      }
    }
  }

  const RowTile& tile_;
  float threshold_;
  std::int32_t* totals_;
  std::vector<Change> changes_;
  Buffer<float> rivals_;
  alignas(64) float own_[kTileRows] = {};
};

template <class Sink>
void run(RowTile& tile, std::span<const Entry> entries, std::span<const std::int16_t* const> lines,
         Sink& sink, Job& job) {
  for (std::size_t first = 0; first < entries.size(); first += kTileRows) {
    if (first % 1024 == 0) job.checkpoint();
    tile.pack(entries.subspan(first));
    tile.multiply(lines, sink);
  }
}

}  // namespace

void add_masses_below(double threshold, const Sample& sample, std::span<const Entry> entries,
                      const UpdateBatch& batch, std::span<const std::uint32_t> candidates,
                      std::uint64_t* masses) {
  RowTile tile(*sample.points);
  Buffer<std::int32_t> totals(candidates.size() * kInts, 0);
  if (batch.planes() == 1) {
    std::vector<const std::int16_t*> lines(candidates.size());
    for (std::size_t index = 0; index < lines.size(); ++index) {
      lines[index] = batch.rounded(candidates[index]);
    }
    TwoClasses sink{tile, static_cast<std::int32_t>(threshold), totals.data()};
    run(tile, entries, lines, sink, sample.training->job);
  } else {
    ManyClasses sink(tile, batch, candidates, threshold, totals.data());
    run(tile, entries, sink.lines, sink, sample.training->job);
  }
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    masses[candidates[index]] +=
        static_cast<std::uint32_t>(fold<Fold::sum>(load(&totals[index * kInts])));
  }
}

BAGBLEND_SIMD_END
