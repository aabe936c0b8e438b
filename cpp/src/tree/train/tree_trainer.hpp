// The trainer of trees, which also trains the stumps that do not suit SIMD lanes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "bag/trainer.hpp"
#include "bagblend/tree.hpp"

namespace bagblend::detail {

// Its batch size is 1.
class TreeTrainer : public Trainer {
 public:
  // Trains a member as if it had drawn only `columns`, an ascending part of its own.
  virtual MemberPtr train_among(std::size_t member, std::span<const std::uint32_t> columns,
                                std::size_t worker) = 0;
};

// Takes any criterion, Criterion::error included. Given `columns`, it can train only among them.
std::unique_ptr<TreeTrainer> make_tree_trainer(const Tree& tree, const Training& training,
                                               std::span<const std::uint32_t> columns = {});

}  // namespace bagblend::detail
