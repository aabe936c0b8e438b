// The distinct rows of a member's sample, or of one of its nodes. Each field is an array, for the
// sake of SIMD.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bagblend/matrix.hpp"

namespace bagblend::detail {

struct SampleRows {
  // They ascend, unless split_off_nonzero has moved them.
  std::span<std::uint32_t> rows;
  // How often each was drawn.
  std::span<std::uint32_t> counts;
  // One of these is empty. Carrying the outcomes along saves a cache miss in every node.
  std::span<std::uint32_t> labels;
  std::span<double> targets;

  [[nodiscard]] std::size_t size() const { return rows.size(); }
  [[nodiscard]] SampleRows part(std::size_t first, std::size_t count) const {
    const auto cut = [=](auto field) {
      return field.empty() ? field : field.subspan(first, count);
    };
    return {rows.subspan(first, count), counts.subspan(first, count), cut(labels), cut(targets)};
  }
};

class SampleBuffer {
 public:
  // Their values are left unset.
  SampleRows make(std::size_t size, bool regression) {
    rows_.resize(size);
    counts_.resize(size);
    labels_.resize(regression ? 0 : size);
    targets_.resize(regression ? size : 0);
    return {rows_, counts_, labels_, targets_};
  }

 private:
  Buffer<std::uint32_t> rows_;
  Buffer<std::uint32_t> counts_;
  Buffer<std::uint32_t> labels_;
  Buffer<double> targets_;
};

}  // namespace bagblend::detail
