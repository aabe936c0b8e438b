// One member's rows, columns and seed.
#include <algorithm>
#include <array>
#include <bit>

#include "runtime/errors.hpp"
#include "runtime/job.hpp"
#include "runtime/random.hpp"
#include "sampling/sampler.hpp"

namespace bagblend::detail {
namespace {

enum class Stream : std::uint8_t { rows, columns, own };

std::uint64_t key_of(std::uint64_t seed, std::size_t member, Stream stream) {
  return derive(derive(seed, member), static_cast<std::uint64_t>(stream));
}

// Gathers short runs of rows into full chunks.
class ChunkWriter {
 public:
  explicit ChunkWriter(RowSink sink) : sink_(sink) {}

  void put(std::uint32_t row) {
    chunk_[count_++] = row;
    if (count_ == kDrawChunk) flush();
  }
  void flush() {
    if (count_ > 0) sink_({chunk_.data(), std::exchange(count_, 0)});
  }

 private:
  RowSink sink_;
  std::array<std::uint32_t, kDrawChunk> chunk_;
  std::size_t count_ = 0;
};

}  // namespace

void Sampler::draw(std::size_t member, RowSink sink) const {
  const std::uint64_t key = key_of(seed_, member, Stream::rows);
  if (sampling_.scheme == Scheme::blocks) {
    draw_blocks(key, sink);
  } else if (groups_.empty()) {
    draw_pools(key, sink);
  } else {
    draw_groups(key, sink);
  }
}

void Sampler::draw_pools(std::uint64_t key, RowSink sink) const {
  for (std::size_t pool = 0; pool < pools_.size(); ++pool) {
    pools_[pool].draw(derive(key, pool), sink);
  }
}

void Sampler::draw_groups(std::uint64_t key, RowSink sink) const {
  ChunkWriter writer(sink);
  std::size_t size = 0;
  draw_pools(key, [&](std::span<const std::uint32_t> groups) {
    for (const std::uint32_t group : groups) {
      size += group_starts_[group + 1] - group_starts_[group];
      require(size <= kMaxCount, "a sample of groups passes the limit of ", kMaxCount, " rows.");
      for (auto at = group_starts_[group]; at < group_starts_[group + 1]; ++at) {
        writer.put(kept_[at]);
      }
    }
  });
  writer.flush();
}

// Blocks wrap round and the whole layout is turned at random, so every row is equally likely.
void Sampler::draw_blocks(std::uint64_t key, RowSink sink) const {
  ChunkWriter writer(sink);
  const std::size_t length = sampling_.block_length;
  std::size_t shift = Random(key).below(static_cast<std::uint32_t>(kept_count_));
  std::size_t left = typical_size_;
  draw_pools(key, [&](std::span<const std::uint32_t> slots) {
    for (const std::uint32_t slot : slots) {
      auto at = static_cast<std::uint32_t>((slot + shift) % kept_count_);
      for (std::size_t rows = std::min(length, left); rows > 0; --rows, --left) {
        writer.put(kept_.empty() ? at : kept_[at]);
        if (++at == kept_count_) at = 0;
      }
      if (!sampling_.with_replacement) shift += length - 1;
    }
  });
  writer.flush();
}

void Sampler::tally(std::size_t member, Tally& tally) const {
  const std::size_t words = divide_up(rows_, 32);
  tally.scratch.resize(rows_ + words, 0);
  // One more, because the dense pass writes before it knows whether to keep.
  tally.rows.resize(std::min(rows_, largest_size_) + 1);
  tally.counts.resize(tally.rows.size());
  std::uint32_t* const counts = tally.scratch.data();
  std::uint32_t* const drawn = counts + rows_;
  std::uint32_t* const distinct_rows = tally.rows.data();
  std::uint32_t* const distinct_counts = tally.counts.data();
  std::size_t distinct = 0;
  const auto collect = [&](std::size_t row) {
    const std::uint32_t count = std::exchange(counts[row], 0);
    distinct_rows[distinct] = static_cast<std::uint32_t>(row);
    distinct_counts[distinct] = count;
    distinct += count != 0 ? 1 : 0;
  };

  if (typical_size_ * 4 >= rows_) {
    draw(member, [&](std::span<const std::uint32_t> rows) {
      for (const std::uint32_t row : rows) ++counts[row];
    });
    for (std::size_t row = 0; row < rows_; ++row) collect(row);
  } else {
    draw(member, [&](std::span<const std::uint32_t> rows) {
      for (const std::uint32_t row : rows) {
        ++counts[row];
        drawn[row / 32] |= 1U << (row % 32);
      }
    });
    for (std::size_t word = 0; word < words; ++word) {
      if (drawn[word] == 0) continue;
      for (auto bits = std::exchange(drawn[word], 0); bits != 0; bits &= bits - 1) {
        collect(32 * word + std::countr_zero(bits));
      }
    }
  }
  tally.rows.resize(distinct);
  tally.counts.resize(distinct);
}

std::vector<std::uint32_t> Sampler::columns(std::size_t member) const {
  std::vector<std::uint32_t> columns;
  columns.reserve(columns_per_member());
  Pool(columns_, columns_per_member(), sampling_.columns_with_replacement)
      .draw(key_of(seed_, member, Stream::columns), [&](std::span<const std::uint32_t> chunk) {
        columns.insert(columns.end(), chunk.begin(), chunk.end());
      });
  if (sampling_.columns_with_replacement) std::sort(columns.begin(), columns.end());
  return columns;
}

std::uint64_t Sampler::member_seed(std::size_t member) const {
  return key_of(seed_, member, Stream::own);
}

}  // namespace bagblend::detail
