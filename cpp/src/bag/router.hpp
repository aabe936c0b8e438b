// Finding the leaves of many members at once, for work that needs each member's own output.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "bagblend/matrix.hpp"
#include "runtime/job.hpp"
#include "sampling/row_bits.hpp"

namespace bagblend::detail {

// Takes one member's leaves, a place for each row of a block.
using LeafSink = FunctionRef<void(std::size_t member, const std::uint32_t* leaves)>;

class Router {
 public:
  virtual ~Router() = default;

  // The best number of rows for one call of route(); a multiple of kRowsPerWord.
  [[nodiscard]] virtual std::size_t block_rows() const = 0;
  // Calls `take` for each member in turn. If `wanted` has data, the places of the rows outside a
  // member's set may hold junk. A wanted row has NaN only if `has_missing`. Runs on many threads.
  virtual void route(const Features& block, bool has_missing, const RowSets& wanted, Job& job,
                     LeafSink take) const = 0;
};

}  // namespace bagblend::detail
