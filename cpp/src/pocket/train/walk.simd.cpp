// The walk, and exact counts of mistakes.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "pocket/model/rounding.simd.hpp"
#include "pocket/train/candidate_evaluator.simd.hpp"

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
  Walker(const Sample& sample, const MatrixView<T>& view, WalkRandom& random, UpdateBatch& batch)
      : sample_(sample),
        random_(random),
        batch_(batch),
        evaluator_(sample, view, batch, batch.latest) {}

  bool walk(std::size_t updates) {
    batch_.largest_step = 0;
    batch_.largest_error = 0;
    for (std::size_t plane = 0; plane < batch_.planes(); ++plane) round_version(plane);
    for (; batch_.updates < updates; ++batch_.updates) {
      const std::optional<Mistake> mistake = find_mistake();
      if (!mistake) return true;
      const std::size_t version = batch_.versions_of(batch_.updates);
      if (batch_.planes() == 1) {
        move(0, mistake->label == 1 ? 1 : -1, version);
      } else {
        move(mistake->label, 1, version);
        move(mistake->predicted, -1, version + 1);
      }
    }
    log_means();
    return false;
  }

 private:
  struct Mistake {
    std::uint32_t label;
    std::uint32_t predicted;
  };

  // Leaves the mistake's point in evaluator_.point().
  std::optional<Mistake> find_mistake() {
    const auto band = static_cast<float>(batch_.band(*sample_.points));
    for (std::size_t tries = WalkRandom::most_tries(sample_); tries > 0; --tries) {
      if (random_.used == random_.ahead.size()) draw_ahead();
      const std::uint32_t index = random_.ahead[random_.used++];
      if (evaluator_.margin(index) > band) continue;
      const Mistake mistake{sample_.entries[index].label, evaluator_.predict(index)};
      if (mistake.predicted != mistake.label) return mistake;
    }
    return pick_from_all_mistakes();
  }

  // Binary searches in step with each other, so that their cache misses overlap.
  void draw_ahead() {
    constexpr std::size_t kCount = std::tuple_size_v<decltype(random_.ahead)>;
    const std::uint64_t* starts = sample_.starts.data();
    std::uint64_t positions[kCount];
    std::size_t found[kCount] = {};
    for (std::uint64_t& target : positions) {
      target = position(random_.tries.next(), sample_.starts.back());
    }
    for (std::size_t range = sample_.size(); range > 1; range -= range / 2) {
      for (std::size_t lane = 0; lane < kCount; ++lane) {
        const std::size_t middle = found[lane] + range / 2;
        found[lane] += (range / 2) & (0 - std::size_t{starts[middle] <= positions[lane]});
      }
    }
    for (std::size_t lane = 0; lane < kCount; ++lane) {
      random_.ahead[lane] = static_cast<std::uint32_t>(found[lane]);
      evaluator_.prefetch(found[lane]);
    }
    random_.used = 0;
    evaluator_.count_work(kCount);
  }

  std::optional<Mistake> pick_from_all_mistakes() {
    mistakes_.clear();
    std::uint64_t total = 0;
    evaluator_.scan_mistakes([&](std::size_t index, bool is_wrong) {
      if (!is_wrong) return;
      mistakes_.push_back(static_cast<std::uint32_t>(index));
      total += sample_.mass(index);
    });
    if (mistakes_.empty()) return std::nullopt;
    std::uint64_t left = position(random_.picks.next(), total);
    auto picked = mistakes_.begin();
    while (left >= sample_.mass(*picked)) left -= sample_.mass(*picked++);
    return Mistake{sample_.entries[*picked].label, evaluator_.predict(*picked)};
  }

  // Logs plane + sign × point as `version`.
  void move(std::uint32_t plane, double sign, std::size_t version) {
    add_multiple(batch_.exact(batch_.latest[plane]), sign, evaluator_.point(),
                 batch_.exact(version));
    batch_.latest[plane] = static_cast<std::uint32_t>(version);
    batch_.owners[version] = plane;
    round_version(version);
  }

  void log_means() {
    const std::size_t stride = sample_.axes->stride();
    const std::size_t end = batch_.versions_of(batch_.updates);
    std::vector<double> counts(batch_.planes());
    for (std::size_t version = 0; version < end; ++version) ++counts[batch_.owners[version]];
    std::fill_n(batch_.exact(end), batch_.planes() * stride, 0.0);
    for (std::size_t version = 0; version < end; ++version) {
      double* mean = batch_.exact(end + batch_.owners[version]);
      add_multiple(mean, 1 / counts[batch_.owners[version]], batch_.exact(version), mean);
    }
    for (std::size_t plane = 0; plane < batch_.planes(); ++plane) round_version(end + plane);
  }

  void add_multiple(const double* base, double factor, const double* addend, double* sum) const {
    for (std::size_t at = 0, stride = sample_.axes->stride(); at < stride; at += kDoubles) {
      store(sum + at, load(base + at) + factor * load(addend + at));
    }
  }

  void round_version(std::size_t version) {
    const std::size_t stride = sample_.axes->stride();
    const double stretch = stretch_for(span_squared(batch_.exact(version), stride));
    const double error = round_to(batch_.rounded(version), batch_.exact(version), stride, stretch);
    batch_.steps[version] = 1 / stretch;
    batch_.largest_step = maximum(batch_.largest_step, batch_.steps[version]);
    batch_.largest_error = maximum(batch_.largest_error, std::sqrt(error));
  }

  const Sample& sample_;
  WalkRandom& random_;
  UpdateBatch& batch_;
  CandidateEvaluator<T> evaluator_;
  std::vector<std::uint32_t> mistakes_;
};

}  // namespace

bool walk(const Sample& sample, WalkRandom& random, std::size_t updates, UpdateBatch& batch) {
  return sample.training->features.visit(
      [&](const auto& view) { return Walker(sample, view, random, batch).walk(updates); });
}

std::uint64_t count_mistakes(const Sample& sample, const UpdateBatch& batch,
                             std::size_t candidate) {
  std::vector<std::uint32_t> versions;
  batch.find(candidate, versions);
  return sample.training->features.visit([&](const auto& view) {
    std::uint64_t total = 0;
    CandidateEvaluator(sample, view, batch, versions)
        .scan_mistakes([&](std::size_t index, bool is_wrong) {
          total += sample.mass(index) * std::uint64_t{is_wrong};
        });
    return total;
  });
}

void write_mean_margins(const Sample& sample, const UpdateBatch& batch, float* margins) {
  std::vector<std::uint32_t> versions(batch.planes());
  std::iota(versions.begin(), versions.end(),
            static_cast<std::uint32_t>(batch.versions_of(batch.updates)));
  sample.training->features.visit([&](const auto& view) {
    CandidateEvaluator(sample, view, batch, versions)
        .scan_margins([&](std::size_t index, float margin) { margins[index] = margin; });
  });
}

BAGBLEND_SIMD_END
