// One candidate against one row at a time: the walk, and exact counts of mistakes.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "learners/pocket/path.hpp"
#include "learners/pocket/rounding.simd.hpp"

BAGBLEND_SIMD_BEGIN

namespace {

// Rows times values between checkpoints.
constexpr std::size_t kWorkBetweenChecks = std::size_t{1} << 22U;

// Maps 64 random bits to a position below `total`.
std::uint64_t position(std::uint64_t bits, std::uint64_t total) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<std::uint64_t>((Wide{bits} * total) >> 64U);
}

// Judges rows by the candidate whose planes are `versions`.
template <class T>
class Judge {
 public:
  Judge(const Sample& sample, const MatrixView<T>& view, const Leg& leg,
        std::span<const std::uint32_t> versions)
      : sample_(sample),
        leg_(leg),
        versions_(versions),
        pairs_(sample.points->pairs()),
        shift_(shift_for(pairs_)),
        placer_(*sample.axes, view),
        point_(sample.axes->stride()),
        rows_between_checks_(divide_up(kWorkBetweenChecks, versions.size() * point_.size())) {}

  [[nodiscard, gnu::always_inline]] float margin(std::size_t index) const {
    const Entry& entry = sample_.entries[index];
    const std::int16_t* point = (*sample_.points)[entry.slot];
    if (versions_.size() == 1) return static_cast<float>(product(versions_[0], point));
    double own = 0;
    double rival = std::numeric_limits<double>::lowest();
    for (std::size_t label = 0; label < versions_.size(); ++label) {
      const double value = product(versions_[label], point) * leg_.steps[versions_[label]];
      own = label == entry.label ? value : own;
      rival = label == entry.label ? rival : maximum(rival, value);
    }
    return static_cast<float>((own - rival) / leg_.largest_step);
  }

  // The exact answer. It leaves the row's point in point().
  std::uint32_t predict(std::size_t index) {
    placer_.place(sample_.rows[index], point_.data());
    return classify(*this, versions_.size(), point_.data(), point_.size());
  }

  // Calls take(index, margin, is_wrong) for every row.
  template <class Take>
  [[gnu::always_inline]] void scan(const Take& take) {
    const auto band = static_cast<float>(leg_.band(*sample_.points));
    for (std::size_t first = 0; first < sample_.size(); first += rows_between_checks_) {
      const std::size_t end = minimum(first + rows_between_checks_, sample_.size());
      for (std::size_t index = first; index < end; ++index) {
        if (index + kAhead < end) prefetch_point(index + kAhead);
        const float value = margin(index);
        bool is_wrong = value < 0;
        if (std::abs(value) <= band) [[unlikely]] {
          is_wrong = predict(index) != sample_.entries[index].label;
        }
        take(index, value, is_wrong);
      }
      count_work(end - first);
    }
  }

  void count_work(std::size_t rows) {
    unchecked_rows_ += rows;
    if (unchecked_rows_ < rows_between_checks_) return;
    unchecked_rows_ = 0;
    sample_.training->job.checkpoint();
  }
  void prefetch(std::size_t index) const {
    prefetch_point(index);
    placer_.prefetch(sample_.rows[index]);
  }

  [[nodiscard]] const double* point() const { return point_.data(); }
  const double* operator[](std::size_t plane) const { return leg_.exact(versions_[plane]); }

 private:
  static constexpr std::size_t kAhead = 24;

  [[gnu::always_inline]] void prefetch_point(std::size_t index) const {
    sample_.points->prefetch(sample_.entries[index].slot);
  }

  [[gnu::always_inline]] std::int32_t product(std::size_t version,
                                              const std::int16_t* point) const {
    return multiply_lines(leg_.rounded(version), point, pairs_, shift_);
  }

  const Sample& sample_;
  const Leg& leg_;
  std::span<const std::uint32_t> versions_;
  std::size_t pairs_;
  int shift_;
  Placer<T> placer_;
  Buffer<double> point_;
  std::size_t rows_between_checks_;
  std::size_t unchecked_rows_ = 0;
};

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
    judge_.scan([&](std::size_t index, float /*margin*/, bool is_wrong) {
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
    const double* before = leg_.exact(leg_.latest[plane]);
    const double* point = judge_.point();
    double* after = leg_.exact(version);
    for (std::size_t at = 0, stride = sample_.axes->stride(); at < stride; at += kDoubles) {
      store(after + at, load(before + at) + sign * load(point + at));
    }
    leg_.latest[plane] = static_cast<std::uint32_t>(version);
    leg_.owners[version] = plane;
    round_version(version);
  }

  void round_version(std::size_t version) {
    const std::size_t stride = sample_.axes->stride();
    const double stretch = stretch_for(extent_of(leg_.exact(version), stride).span_squared());
    const double error =
        fold<Fold::sum>(round_to(leg_.rounded(version), leg_.exact(version), stride, stretch));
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

template <class T>
std::uint64_t weigh_mistakes_of(const Sample& sample, const MatrixView<T>& view, const Leg& leg,
                                std::size_t candidate, float* margins) {
  std::vector<std::uint32_t> versions;
  leg.find(candidate, versions);
  std::uint64_t total = 0;
  Judge<T>(sample, view, leg, versions).scan([&](std::size_t index, float margin, bool is_wrong) {
    margins[index] = margin;
    total += sample.mass(index) * std::uint64_t{is_wrong};
  });
  return total;
}

}  // namespace

bool walk(const Sample& sample, Dice& dice, std::size_t updates, Leg& leg) {
  return sample.training->features.visit(
      [&](const auto& view) { return Walker(sample, view, dice, leg).walk(updates); });
}

std::uint64_t weigh_mistakes(const Sample& sample, const Leg& leg, std::size_t candidate,
                             float* margins) {
  return sample.training->features.visit(
      [&](const auto& view) { return weigh_mistakes_of(sample, view, leg, candidate, margins); });
}

BAGBLEND_SIMD_END
