#include "tree/train/tree_trainer.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

#include "runtime/strategy.hpp"
#include "tree/train/class_weights.hpp"

namespace bagblend::detail {

TreeTrainer::TreeTrainer(Tree tree, const Training& training, bool encodes_categories)
    : tree_(std::move(tree)), training_(training), workspaces_(training.job) {
  tree_.criterion = resolve_criterion(tree_.criterion, training.shape.classes);
  const std::size_t largest_sample = training.sampler.largest_size();
  if (!training.targets.empty()) scale_ = TargetScale::shared(training.targets, largest_sample);
  if (encodes_categories) categories_ = find_category_columns(training);
  const bool touch_few_rows = 2 * training.members * largest_sample <= training.features.rows();
  // Ranks that are spaced by value depend on which rows are ranked.
  if (training.features.is_sparse()) {
    shared_table_.emplace(training.features, training.job);
  } else if (tree_.splitter == Splitter::random ||
             !use_strategy(Strategy::member_ranks, touch_few_rows)) {
    shared_table_.emplace(rank(training.features, used_columns(training)));
  }
}

double TreeTrainer::nanoseconds_per_member() const {
  const std::size_t rows = training_.sampler.typical_size();
  const TreeOptions options = resolve_options(tree_, rows, training_.sampler.columns_per_member());
  const std::size_t levels = std::min<std::size_t>(options.max_depth, std::bit_width(rows));
  return 1000 +
         static_cast<double>(rows * levels) * static_cast<double>(options.columns_per_node + 8);
}

MemberPtr TreeTrainer::train_among(std::size_t member, std::span<const std::uint32_t> columns,
                                   std::size_t worker) {
  Workspace& space = workspaces_.get(worker, *this);
  draw_sample(member, space);
  return shared_table_ ? grow(member, columns, *shared_table_, space.weights, space)
                       : grow_from_copy(member, columns, space);
}

RankedTable TreeTrainer::rank(const Features& features,
                              std::span<const std::uint32_t> columns) const {
  const std::size_t rows = std::min(training_.sampler.largest_size(), features.rows());
  const std::int64_t levels = std::min<std::int64_t>(tree_.max_depth.value_or(32), 32);
  const bool has_small_nodes = rows >> (levels - 1) < 1024;
  const auto spacing =
      tree_.splitter == Splitter::random ? RankSpacing::by_value : RankSpacing::by_bin;
  return {features, columns, spacing, resolution_for(rows, 2), has_small_nodes, training_.job};
}

void TreeTrainer::draw_sample(std::size_t member, Workspace& space) const {
  training_.sampler.tally(member, space.tally);
  space.weights = weigh_by_class(tree_.class_weight, training_, space.tally, space.weight_buffer);
  const std::span<const std::uint32_t> rows = space.tally.rows;
  const SampleRows& sample = space.sample =
      space.buffer.make(rows.size(), training_.labels.empty());
  std::ranges::copy(rows, sample.rows.begin());
  std::ranges::copy(space.tally.counts, sample.counts.begin());
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (sample.labels.empty()) {
      sample.targets[index] = training_.targets[rows[index]];
    } else {
      sample.labels[index] = training_.labels[rows[index]];
    }
  }
}

MemberPtr TreeTrainer::grow_from_copy(std::size_t member, std::span<const std::uint32_t> columns,
                                      Workspace& space) const {
  const std::span<std::uint32_t> rows = space.sample.rows;
  std::vector<std::uint32_t> used(columns.begin(), columns.end());
  used.erase(std::unique(used.begin(), used.end()), used.end());
  std::vector<double> weights;
  if (!space.weights.empty()) {
    for (const std::uint32_t row : rows) weights.push_back(space.weights[row]);
  }
  return training_.features.visit([&]<class Real>(const MatrixView<Real>& view) {
    Matrix<Real> values(rows.size(), view.columns);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      for (const std::size_t column : used) values.row(index)[column] = view(rows[index], column);
    }
    std::iota(rows.begin(), rows.end(), 0U);
    return grow(member, columns, rank(values.view(), used), weights, space);
  });
}

MemberPtr TreeTrainer::grow(std::size_t member, std::span<const std::uint32_t> columns,
                            const RankedTable& table, std::span<const double> weights,
                            Workspace& space) const {
  const SampleRows& sample = space.sample;
  const std::size_t rows = tree_.count_repeats
                               ? std::accumulate(sample.counts.begin(), sample.counts.end(), 0U)
                               : training_.features.rows();
  const std::uint64_t seed = training_.sampler.member_seed(member);
  space.encoder.encode(seed, columns, space.tally.rows, sample, table);
  const TreeColumns tree_columns(table, space.encoder.table(), space.encoder.encodings());
  TreeOptions options = resolve_options(tree_, rows, columns.size());
  std::vector<std::uint32_t> with_encodings;
  if (const std::size_t encodings = space.encoder.encodings().size(); encodings > 0) {
    with_encodings.assign(columns.begin(), columns.end());
    for (std::size_t own = 0; own < encodings; ++own)
      with_encodings.push_back(static_cast<std::uint32_t>(table.columns() + own));
    options.columns_per_node =
        options.columns_per_node == columns.size()
            ? with_encodings.size()
            : resolve_options(tree_, rows, with_encodings.size()).columns_per_node;
    columns = with_encodings;
  }
  const TreeContext tree{.options = options,
                         .classes = training_.shape.classes,
                         .columns = tree_columns,
                         .member_columns = columns,
                         .weights = weights,
                         .sample = sample,
                         .job = training_.job,
                         .keep_targets = training_.keep_targets};
  const PendingNode root{.first = 0,
                         .size = static_cast<std::uint32_t>(sample.size()),
                         .depth = 0,
                         .seed = root_seed(seed),
                         .scale = scale_};
  return assemble_tree(tree, space.grower.grow(tree, root));
}

}  // namespace bagblend::detail
