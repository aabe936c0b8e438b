// Splits nodes, depth first. One thread's workspace.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tree/train/growth.hpp"
#include "tree/train/split_search.hpp"
#include "tree/train/twins.hpp"

namespace bagblend::detail {

class Grower {
 public:
  // Appends the forks under `root`, in preorder.
  void grow(const Plot& plot, const Bud& root, std::vector<Fork>& forks);

  // The same on all the job's threads: they share the columns of large nodes, then take a
  // subtree each.
  void grow_together(const Plot& plot, const Bud& root, std::vector<Fork>& forks);

 private:
  void start(const Plot& plot, const Bud& root);
  // Splits the last bud, if it can be, and puts its children in its place.
  void grow_bud(const Plot& plot, std::vector<Fork>& forks, PerWorker<Grower>* helpers);
  Candidate choose_split(const Plot& plot, PerWorker<Grower>* helpers);
  Candidate search(const Plot& plot, std::span<const std::uint32_t> columns,
                   PerWorker<Grower>* helpers);
  Candidate search_once(const Plot& plot, std::span<const std::uint32_t> columns,
                        PerWorker<Grower>* helpers);
  Fork partition(const Plot& plot, const Bud& bud, const Candidate& split);

  std::vector<Bud> buds_;
  Node node_;
  NodeLoader loader_;
  SplitSearch search_;
  // The member's columns: shuffled while a node draws from them, and then put back.
  std::vector<std::uint32_t> columns_;
  std::vector<std::uint32_t> swaps_;
  TwinFilter twins_;
  SampleStore spare_store_;
  Samples spare_;
  std::size_t unchecked_work_ = 0;
};

}  // namespace bagblend::detail
