#include "tree/train/tree_trainer.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "tree/train/grower.hpp"
#include "tree/train/parameters.hpp"
#include "tree/train/splits/criteria.hpp"

namespace bagblend::detail {
namespace {

class RankedTreeTrainer final : public TreeTrainer {
 public:
  RankedTreeTrainer(Tree tree, const Training& training, std::span<const std::uint32_t> columns)
      : tree_(std::move(tree)),
        training_(training),
        criterion_(resolve_criterion(tree_.criterion, training.shape.classes)),
        workspaces_(training.job) {
    const std::size_t largest_bag = training.sampler.largest_size();
    if (!training.targets.empty()) scale_ = TargetScale::shared(training.targets, largest_bag);
    // Otherwise the bags together touch few of the rows, and each ranks its own.
    if (2 * training.members * largest_bag > training.features.rows()) {
      const auto used =
          columns.empty() ? used_columns(training) : std::vector(columns.begin(), columns.end());
      shared_table_.emplace(rank(training.features, used));
    }
  }

  [[nodiscard]] double nanoseconds_per_member() const override {
    const std::size_t rows = training_.sampler.typical_size();
    const Limits limits =
        settle_limits(tree_, criterion_, rows, training_.sampler.columns_per_member());
    const std::size_t levels = std::min<std::size_t>(limits.max_depth, std::bit_width(rows));
    return 1000 +
           static_cast<double>(rows * levels) * static_cast<double>(limits.columns_per_node + 8);
  }

  void train(std::size_t first, std::span<MemberPtr> members, std::size_t worker) override {
    members[0] = train_among(first, training_.sampler.columns(first), worker);
  }

  MemberPtr train_among(std::size_t member, std::span<const std::uint32_t> columns,
                        std::size_t worker) override {
    Workspace& space = workspaces_.get(worker);
    training_.sampler.tally(member, space.tally);
    const std::span<const std::uint32_t> rows = space.tally.rows;
    const Samples& samples = space.samples =
        space.store.make(rows.size(), training_.labels.empty());
    std::ranges::copy(space.tally.counts, samples.counts.begin());
    for (std::uint32_t index = 0; index < rows.size(); ++index) {
      const std::uint32_t row = rows[index];
      samples.rows[index] = shared_table_ ? row : index;
      if (samples.labels.empty()) {
        samples.targets[index] = training_.targets[row];
      } else {
        samples.labels[index] = training_.labels[row];
      }
    }
    return shared_table_ ? grow(member, columns, training_, *shared_table_, space)
                         : grow_from_copy(member, columns, rows, space);
  }

 private:
  struct Workspace {
    Tally tally;
    SampleStore store;
    Samples samples;
    std::vector<Fork> forks;
    Grower grower;
  };

  [[nodiscard]] RankedTable rank(const Features& features,
                                 std::span<const std::uint32_t> columns) const {
    const std::size_t samples = std::min(training_.sampler.largest_size(), features.rows());
    const std::int64_t levels = std::min<std::int64_t>(tree_.max_depth.value_or(32), 32);
    const bool has_small_nodes = samples >> (levels - 1) < 1024;
    return {features, columns, resolution_for(samples, 2), has_small_nodes, training_.job};
  }

  MemberPtr grow_from_copy(std::size_t member, std::span<const std::uint32_t> columns,
                           std::span<const std::uint32_t> rows, Workspace& space) const {
    return training_.features.visit([&]<class Real>(const MatrixView<Real>& view) {
      std::vector<std::uint32_t> used(columns.begin(), columns.end());
      used.erase(std::unique(used.begin(), used.end()), used.end());
      Matrix<Real> values(rows.size(), view.columns);
      for (std::size_t index = 0; index < rows.size(); ++index) {
        for (const std::size_t column : used) {
          values.row(index)[column] = view(rows[index], column);
        }
      }
      std::vector<double> weights;
      if (!training_.weights.empty()) {
        for (const std::uint32_t row : rows) weights.push_back(training_.weights[row]);
      }
      // Samples carry their own labels and targets.
      Training copy = training_;
      copy.features = values.view();
      copy.weights = weights;
      return grow(member, columns, copy, rank(copy.features, used), space);
    });
  }

  MemberPtr grow(std::size_t member, std::span<const std::uint32_t> columns,
                 const Training& training, const RankedTable& table, Workspace& space) const {
    std::size_t rows = 0;
    for (const std::uint32_t count : space.samples.counts) rows += count;
    const Plot plot{training, table, settle_limits(tree_, criterion_, rows, columns.size()),
                    columns, space.samples};
    const Bud root{.first = 0,
                   .size = static_cast<std::uint32_t>(space.samples.size()),
                   .depth = 0,
                   .key = root_key(training.sampler.member_seed(member)),
                   .scale = scale_};
    space.forks.clear();
    if (training.members < training.job.threads()) {
      space.grower.grow_together(plot, root, space.forks);
    } else {
      space.grower.grow(plot, root, space.forks);
    }
    return assemble_tree(plot, space.forks);
  }

  Tree tree_;
  Training training_;
  Criterion criterion_;
  TargetScale scale_;
  std::optional<RankedTable> shared_table_;
  PerWorker<Workspace> workspaces_;
};

}  // namespace

std::unique_ptr<TreeTrainer> make_tree_trainer(const Tree& tree, const Training& training,
                                               std::span<const std::uint32_t> columns) {
  return std::make_unique<RankedTreeTrainer>(tree, training, columns);
}

}  // namespace bagblend::detail
