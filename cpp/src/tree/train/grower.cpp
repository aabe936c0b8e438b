#include "tree/train/grower.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "tree/train/partition.hpp"

namespace bagblend::detail {
namespace {

// Work is counted in samples × columns.
constexpr std::size_t kWorkPerCheckpoint = std::size_t{1} << 18U;
constexpr std::size_t kSubtreesPerThread = 8;
constexpr double kLevelsPerSubtree = 10;

bool varies(const Node& node, std::uint32_t column) {
  const RankView& ranks = node.ranks;
  const std::uint32_t first = ranks(node.samples.rows[0], column);
  return std::ranges::any_of(node.samples.rows,
                             [&](std::uint32_t row) { return ranks(row, column) != first; });
}

// The sum of `values` over the samples that go left, given their ranks.
template <class T>
T sum_on_left(const T* values, std::span<const std::uint32_t> ranks, const Candidate& split,
              std::uint32_t missing_rank) {
  const std::uint32_t also_left = split.missing_left ? missing_rank : 0;
  T sum = 0;
  for (const std::uint32_t rank : ranks) {
    sum += *values++ * static_cast<T>((rank <= split.position) | (rank == also_left));
  }
  return sum;
}

}  // namespace

void Grower::start(const Plot& plot, const Bud& root) {
  node_.criterion = plot.limits.criterion;
  node_.min_leaf = plot.limits.min_leaf;
  node_.job = &plot.training.job;
  columns_.assign(plot.columns.begin(), plot.columns.end());
  swaps_.resize(columns_.size());
  spare_ = spare_store_.make(root.size + kPartitionSlack, node_.is_regression());
  buds_.assign(1, root);
}

void Grower::grow(const Plot& plot, const Bud& root, std::vector<Fork>& forks) {
  start(plot, root);
  while (!buds_.empty()) grow_bud(plot, forks, nullptr);
}

void Grower::grow_together(const Plot& plot, const Bud& root, std::vector<Fork>& forks) {
  Job& job = plot.training.job;
  PerWorker<Grower> helpers(job);
  const std::size_t subtree_size = root.size / (kSubtreesPerThread * job.threads());
  std::vector<Bud> subtrees;
  for (start(plot, root); !buds_.empty();) {
    if (buds_.back().size > subtree_size) {
      grow_bud(plot, forks, &helpers);
    } else {
      subtrees.push_back(buds_.back());
      buds_.pop_back();
    }
  }

  std::ranges::sort(subtrees, std::greater{}, &Bud::size);
  std::vector<std::vector<Fork>> grown(subtrees.size());
  const auto work = static_cast<double>(root.size * plot.limits.columns_per_node);
  job.for_each(subtrees.size(), kLevelsPerSubtree * work,
               [&](std::size_t task, std::size_t worker) {
                 helpers.get(worker).grow(plot, subtrees[task], grown[task]);
               });
  for (const std::vector<Fork>& part : grown) forks.insert(forks.end(), part.begin(), part.end());
  // Preorder: from left to right, and a parent before the child that starts where it does.
  std::ranges::sort(forks, {}, [](const Fork& fork) { return std::pair(fork.first, ~fork.end); });
}

void Grower::grow_bud(const Plot& plot, std::vector<Fork>& forks, PerWorker<Grower>* helpers) {
  Bud bud = buds_.back();
  buds_.pop_back();
  if (!loader_.load(plot.training, plot.samples.part(bud.first, bud.size), bud.scale, node_) ||
      node_.count < plot.limits.min_split) {
    return;
  }
  node_.key = bud.key;
  node_.ranks = plot.table.view_for(bud.size, plot.limits.columns_per_node);
  if (plot.table.is_sparse()) node_.place_rows();
  const Candidate split = choose_split(plot, helpers);
  if (!split.exists()) return;

  const Fork fork = partition(plot, bud, split);
  forks.push_back(fork);
  if (bud.depth + 1 == plot.limits.max_depth) return;
  const auto sprout = [&](std::uint32_t first, std::uint32_t end, bool right) {
    if (end - first == 1) return;
    buds_.push_back({first, end - first, bud.depth + 1, child_key(bud.key, right), bud.scale});
  };
  sprout(fork.middle, fork.end, true);
  sprout(fork.first, fork.middle, false);
}

Candidate Grower::choose_split(const Plot& plot, PerWorker<Grower>* helpers) {
  if (plot.limits.columns_per_node == columns_.size()) return search(plot, columns_, helpers);

  Random random(column_draw_key(node_.key));
  std::uint32_t drawn = 0;
  const auto draw = [&] {
    swaps_[drawn] = drawn + random.below(static_cast<std::uint32_t>(columns_.size()) - drawn);
    std::swap(columns_[drawn], columns_[swaps_[drawn]]);
    return columns_[drawn++];
  };
  while (drawn < plot.limits.columns_per_node) draw();
  Candidate best = search(plot, {columns_.data(), drawn}, helpers);
  while (!best.exists() && drawn < columns_.size()) {
    const std::uint32_t column = draw();
    if (suits_sparse_search(plot.table, node_, column) || varies(node_, column)) {
      best = search(plot, {&column, 1}, nullptr);
    }
  }
  while (drawn-- > 0) std::swap(columns_[drawn], columns_[swaps_[drawn]]);
  return best;
}

// The quick searches cannot hold min_leaf against real weights. In a node of many leaves, the best
// split of all is likely to respect it anyway.
Candidate Grower::search(const Plot& plot, std::span<const std::uint32_t> columns,
                         PerWorker<Grower>* helpers) {
  constexpr std::uint32_t kManyLeaves = 16;
  columns = twins_.contenders(plot.table.first_twins(), columns, node_.key);
  if (node_.needs_counts() && node_.count / kManyLeaves >= node_.min_leaf) {
    node_.min_leaf = 1;
    const Candidate best = search_once(plot, columns, helpers);
    node_.min_leaf = plot.limits.min_leaf;
    if (!best.exists()) return best;
    const std::uint32_t left =
        sum_on_left(node_.samples.counts.data(), search_.held().ranks(node_, best.column), best,
                    plot.table.missing_rank());
    if (std::min(left, node_.count - left) >= node_.min_leaf) return best;
  }
  return search_once(plot, columns, helpers);
}

Candidate Grower::search_once(const Plot& plot, std::span<const std::uint32_t> columns,
                              PerWorker<Grower>* helpers) {
  Job& job = plot.training.job;
  const std::size_t work = node_.size() * columns.size();
  unchecked_work_ += work;
  if (unchecked_work_ > kWorkPerCheckpoint) {
    unchecked_work_ = 0;
    job.checkpoint();
  }
  if (helpers == nullptr) return search_.best_split(plot.table, node_, columns, job);

  search_.held().forget();
  const std::size_t share = divide_up(columns.size(), job.threads());
  std::vector<Candidate> bests(job.threads());
  job.for_each_block(columns.size(), share, static_cast<double>(work),
                     [&](std::size_t first, std::size_t count, std::size_t worker) {
                       bests[first / share] = helpers->get(worker).search_.best_split(
                           plot.table, node_, columns.subspan(first, count), job);
                     });
  return std::ranges::min(bests, [this](const Candidate& one, const Candidate& other) {
    return one.beats(other, node_.key);
  });
}

Fork Grower::partition(const Plot& plot, const Bud& bud, const Candidate& split) {
  const std::span<const std::uint32_t> ranks = search_.held().ranks(node_, split.column);
  const std::uint32_t missing = plot.table.missing_rank();
  const Parting parting =
      BAGBLEND_KERNEL(partition_samples)(node_.samples, ranks.data(), split, missing, spare_);
  const double left = node_.has_real_weights
                          ? sum_on_left(node_.weights.data(), ranks, split, missing)
                          : parting.left_count;
  const bool missing_left = parting.has_missing
                                ? split.missing_left
                                : unseen_missing_goes_left(left, node_.weight - left);
  return {.first = bud.first,
          .middle = bud.first + parting.left_size,
          .end = bud.first + bud.size,
          .column = split.column,
          .missing_left = missing_left,
          .low_row = parting.low_row,
          .high_row = parting.high_row,
          .decrease = node_.decrease(split.score),
          .unit_exponent = node_.unit_exponent};
}

}  // namespace bagblend::detail
