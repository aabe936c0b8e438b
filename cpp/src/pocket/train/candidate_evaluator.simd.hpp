// One candidate against one row at a time.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "pocket/model/exact.simd.hpp"
#include "pocket/model/product.simd.hpp"
#include "pocket/train/update_batch.hpp"

BAGBLEND_SIMD_BEGIN

// Classifies rows by the candidate whose planes are `versions`.
template <class T>
class CandidateEvaluator {
 public:
  CandidateEvaluator(const Sample& sample, const MatrixView<T>& view, const UpdateBatch& batch,
                     std::span<const std::uint32_t> versions)
      : sample_(sample),
        batch_(batch),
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
      const double value = product(versions_[label], point) * batch_.steps[versions_[label]];
      own = label == entry.label ? value : own;
      rival = label == entry.label ? rival : maximum(rival, value);
    }
    return static_cast<float>((own - rival) / batch_.largest_step);
  }

  // The exact answer. It leaves the row's point in point().
  [[gnu::noinline]] std::uint32_t predict(std::size_t index) {
    placer_.place(sample_.rows[index], point_.data());
    return classify(*this, versions_.size(), point_.data(), point_.size());
  }

  // Calls take(index, margin) for every row.
  template <class Take>
  [[gnu::always_inline]] void scan_margins(const Take& take) {
    for (std::size_t first = 0; first < sample_.size(); first += rows_between_checks_) {
      const std::size_t end = minimum(first + rows_between_checks_, sample_.size());
      for (std::size_t index = first; index < end; ++index) {
        if (index + kAhead < end) prefetch_point(index + kAhead);
        take(index, margin(index));
      }
      count_work(end - first);
    }
  }

  // Calls take(index, is_wrong) for every row.
  template <class Take>
  [[gnu::always_inline]] void scan_mistakes(const Take& take) {
    const auto band = static_cast<float>(batch_.band(*sample_.points));
    scan_margins([&](std::size_t index, float value) {
      bool is_wrong = value < 0;
      if (std::abs(value) <= band) [[unlikely]] {
        is_wrong = predict(index) != sample_.entries[index].label;
      }
      take(index, is_wrong);
    });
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
  const double* operator[](std::size_t plane) const { return batch_.exact(versions_[plane]); }

 private:
  // Rows times values between checkpoints.
  static constexpr std::size_t kWorkBetweenChecks = std::size_t{1} << 22U;
  static constexpr std::size_t kAhead = 24;

  [[gnu::always_inline]] void prefetch_point(std::size_t index) const {
    sample_.points->prefetch(sample_.entries[index].slot);
  }

  [[gnu::always_inline]] std::int32_t product(std::size_t version,
                                              const std::int16_t* point) const {
    return multiply_lines(batch_.rounded(version), point, pairs_, shift_);
  }

  const Sample& sample_;
  const UpdateBatch& batch_;
  std::span<const std::uint32_t> versions_;
  std::size_t pairs_;
  int shift_;
  Placer<T> placer_;
  Buffer<double> point_;
  std::size_t rows_between_checks_;
  std::size_t unchecked_rows_ = 0;
};

BAGBLEND_SIMD_END
