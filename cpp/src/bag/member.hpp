// A fitted member in its plain form. Many are run together by their Ensemble.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "bag/model_shape.hpp"
#include "bagblend/learner.hpp"
#include "bagblend/matrix.hpp"
#include "runtime/bytes.hpp"
#include "runtime/job.hpp"
#include "tree/model/leaves.hpp"

namespace bagblend::detail {
using MemberPtr = std::shared_ptr<const Member>;
}

namespace bagblend {

// Immutable. Columns are numbered as in the whole data, whatever subset the member trained on.
class Member {
 public:
  virtual ~Member() = default;

  [[nodiscard]] const detail::Leaves& leaves() const { return leaves_; }
  // Writes the leaf of each listed row.
  virtual void route(const Features& features, std::span<const std::uint32_t> rows,
                     std::uint32_t* leaves) const = 0;
  // The same member for data that holds just `columns`, which ascend and may repeat.
  [[nodiscard]] virtual detail::MemberPtr restricted_to(
      std::span<const std::uint32_t> columns) const = 0;
  // Adds `weight` × each column's share of the member's impurity decrease.
  virtual void add_importances(double /*weight*/, std::span<double> /*totals*/) const {}
  virtual void write(detail::ByteWriter& writer) const = 0;

 protected:
  explicit Member(detail::Leaves leaves) : leaves_(std::move(leaves)) {}

 private:
  detail::Leaves leaves_;
};

}  // namespace bagblend
