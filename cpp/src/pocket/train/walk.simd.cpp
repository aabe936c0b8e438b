// The walk, and exact counts of mistakes.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "pocket/model/rounding.simd.hpp"
#include "pocket/serve/judge.simd.hpp"

BAGBLEND_SIMD_BEGIN

namespace {

// Maps 64 random bits to a position below `total`.
std::uint64_t position(std::uint64_t bits, std::uint64_t total) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<std::uint64_t>((Wide{bits} * total) >> 64U);
}

template <class T>
class Walker {
 public:
  Walker(const Sample& sample, const MatrixView<T>& view, Dice& dice, Leg& leg)
      : sample_(sample), dice_(dice), leg_(leg), judge_(sample, view, leg, leg.latest) {}

  bool walk(std::size_t updates) {
    leg_.largest_step = 0;
    leg_.largest_error = 0;
    for (std::size_t plane = 0; plane < leg_.planes(); ++plane) round_version(plane);
    for (; leg_.updates < updates; ++leg_.updates) {
      const std::optional<Mistake> mistake = find_mistake();
      if (!mistake) return true;
      const std::size_t version = leg_.versions_of(leg_.updates);
      if (leg_.planes() == 1) {
        move(0, mistake->label == 1 ? 1 : -1, version);
      } else {
        move(mistake->label, 1, version);
        move(mistake->predicted, -1, version + 1);
      }
    }
    log_means();
    for (std::size_t version = 0; version < leg_.versions_of(leg_.updates); ++version) {
      write_line_offsets(leg_.layout, leg_.rounded(version));
    }
    return false;
  }

 private:
  struct Mistake {
    std::uint32_t label;
    std::uint32_t predicted;
  };

  // Leaves the mistake's point with the judge.
  std::optional<Mistake> find_mistake() {
    const auto band = static_cast<float>(leg_.band(*sample_.points));
    for (std::size_t tries = Dice::patience(sample_); tries > 0; --tries) {
      if (dice_.used == dice_.ahead.size()) draw_ahead();
      const std::uint32_t index = dice_.ahead[dice_.used++];
      if (judge_.margin(index) > band) continue;
      const Mistake mistake{sample_.entries[index].label, judge_.predict(index)};
      if (mistake.predicted != mistake.label) return mistake;
    }
    return pick_from_all_mistakes();
  }

  // Binary searches in step with each other, so that their cache misses overlap.
  void draw_ahead() {
    constexpr std::size_t kCount = std::tuple_size_v<decltype(dice_.ahead)>;
    const std::uint64_t* starts = sample_.starts.data();
    std::uint64_t positions[kCount];
    std::size_t found[kCount] = {};
    for (std::uint64_t& target : positions) {
      target = position(dice_.tries.next(), sample_.starts.back());
    }
    for (std::size_t range = sample_.size(); range > 1; range -= range / 2) {
      for (std::size_t lane = 0; lane < kCount; ++lane) {
        const std::size_t middle = found[lane] + range / 2;
        found[lane] += (range / 2) & (0 - std::size_t{starts[middle] <= positions[lane]});
      }
    }
    for (std::size_t lane = 0; lane < kCount; ++lane) {
      dice_.ahead[lane] = static_cast<std::uint32_t>(found[lane]);
      judge_.prefetch(found[lane]);
    }
    dice_.used = 0;
    judge_.count_work(kCount);
  }

  std::optional<Mistake> pick_from_all_mistakes() {
    mistakes_.clear();
    std::uint64_t total = 0;
    judge_.scan_mistakes([&](std::size_t index, bool is_wrong) {
      if (!is_wrong) return;
      mistakes_.push_back(static_cast<std::uint32_t>(index));
      total += sample_.mass(index);
    });
    if (mistakes_.empty()) return std::nullopt;
    std::uint64_t left = position(dice_.picks.next(), total);
    auto picked = mistakes_.begin();
    while (left >= sample_.mass(*picked)) left -= sample_.mass(*picked++);
    return Mistake{sample_.entries[*picked].label, judge_.predict(*picked)};
  }

  // Logs plane + sign × point as `version`.
  void move(std::uint32_t plane, double sign, std::size_t version) {
    add_multiple(leg_.exact(leg_.latest[plane]), sign, judge_.point(), leg_.exact(version));
    leg_.latest[plane] = static_cast<std::uint32_t>(version);
    leg_.owners[version] = plane;
    round_version(version);
  }

  void log_means() {
    const std::size_t stride = sample_.axes->stride();
    const std::size_t end = leg_.versions_of(leg_.updates);
    std::vector<double> counts(leg_.planes());
    for (std::size_t version = 0; version < end; ++version) ++counts[leg_.owners[version]];
    std::fill_n(leg_.exact(end), leg_.planes() * stride, 0.0);
    for (std::size_t version = 0; version < end; ++version) {
      double* mean = leg_.exact(end + leg_.owners[version]);
      add_multiple(mean, 1 / counts[leg_.owners[version]], leg_.exact(version), mean);
    }
    for (std::size_t plane = 0; plane < leg_.planes(); ++plane) round_version(end + plane);
  }

  void add_multiple(const double* base, double factor, const double* addend, double* sum) const {
    for (std::size_t at = 0, stride = sample_.axes->stride(); at < stride; at += kDoubles) {
      store(sum + at, load(base + at) + factor * load(addend + at));
    }
  }

  void round_version(std::size_t version) {
    const std::size_t stride = sample_.axes->stride();
    const double stretch = stretch_for(span_squared(leg_.exact(version), stride));
    const double error = round_to(leg_.rounded(version), leg_.exact(version), stride, stretch);
    leg_.steps[version] = 1 / stretch;
    leg_.largest_step = maximum(leg_.largest_step, leg_.steps[version]);
    leg_.largest_error = maximum(leg_.largest_error, std::sqrt(error));
  }

  const Sample& sample_;
  Dice& dice_;
  Leg& leg_;
  Judge<T> judge_;
  std::vector<std::uint32_t> mistakes_;
};

}  // namespace

bool walk(const Sample& sample, Dice& dice, std::size_t updates, Leg& leg) {
  return sample.training->features.visit(
      [&](const auto& view) { return Walker(sample, view, dice, leg).walk(updates); });
}

std::uint64_t weigh_mistakes(const Sample& sample, const Leg& leg, std::size_t candidate) {
  std::vector<std::uint32_t> versions;
  leg.find(candidate, versions);
  return sample.training->features.visit([&](const auto& view) {
    std::uint64_t total = 0;
    Judge(sample, view, leg, versions).scan_mistakes([&](std::size_t index, bool is_wrong) {
      total += sample.mass(index) * std::uint64_t{is_wrong};
    });
    return total;
  });
}

void write_mean_margins(const Sample& sample, const Leg& leg, float* margins) {
  std::vector<std::uint32_t> versions(leg.planes());
  std::iota(versions.begin(), versions.end(),
            static_cast<std::uint32_t>(leg.versions_of(leg.updates)));
  sample.training->features.visit([&](const auto& view) {
    Judge(sample, view, leg, versions).scan_margins([&](std::size_t index, float margin) {
      margins[index] = margin;
    });
  });
}

BAGBLEND_SIMD_END
