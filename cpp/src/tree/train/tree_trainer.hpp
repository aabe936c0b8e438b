// The trainer of trees, which also trains the stumps that do not suit SIMD lanes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "bag/trainer.hpp"
#include "bagblend/tree.hpp"
#include "tree/train/columns/category_encoder.hpp"
#include "tree/train/grower.hpp"

namespace bagblend::detail {

class TreeTrainer final : public Trainer {
 public:
  // Takes any criterion, Criterion::error included. A stump splits on plain codes.
  TreeTrainer(Tree tree, const Training& training, bool encodes_categories = true);

  [[nodiscard]] double nanoseconds_per_member() const override;
  void train(std::size_t first, std::span<MemberPtr> members, std::size_t worker) override {
    members[0] = train_among(first, training_.sampler.columns(first), worker);
  }
  // Trains a member as if it had drawn only `columns`, an ascending part of its own.
  MemberPtr train_among(std::size_t member, std::span<const std::uint32_t> columns,
                        std::size_t worker);

 private:
  struct Workspace {
    explicit Workspace(const TreeTrainer& trainer)
        : encoder(trainer.training_, trainer.categories_, trainer.scale_) {}

    CategoryEncoder encoder;
    Tally tally;
    SampleBuffer buffer;
    SampleRows sample;
    // By training row; empty if a row's weight is its count.
    std::span<const double> weights;
    Buffer<double> weight_buffer;
    Grower grower;
  };

  [[nodiscard]] RankedTable rank(const Features& features,
                                 std::span<const std::uint32_t> columns) const;
  void draw_sample(std::size_t member, Workspace& space) const;
  MemberPtr grow_from_copy(std::size_t member, std::span<const std::uint32_t> columns,
                           Workspace& space) const;
  MemberPtr grow(std::size_t member, std::span<const std::uint32_t> columns,
                 const RankedTable& table, std::span<const double> weights, Workspace& space) const;

  Tree tree_;
  Training training_;
  TargetScale scale_;
  CategoryColumns categories_;
  // Absent if each member ranks a copy of its own rows.
  std::optional<RankedTable> shared_table_;
  PerWorker<Workspace> workspaces_;
};

}  // namespace bagblend::detail
