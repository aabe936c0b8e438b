#include "bag/member.hpp"

#include <array>
#include <numeric>

namespace bagblend {
namespace detail {
namespace {

// Routes the rows through one member after another.
class RoutingScorer final : public Scorer {
 public:
  explicit RoutingScorer(const Ensemble& ensemble) : ensemble_(ensemble) {
    std::iota(rows_.begin(), rows_.end(), 0U);
  }

  [[nodiscard]] std::size_t block_rows() const override { return kBlockRows; }
  [[nodiscard]] double nanoseconds_per_row() const override {
    return 20.0 * static_cast<double>(ensemble_.members.size());
  }

  void sum(const Features& block, bool /*has_missing*/, Need /*need*/, double* sums,
           Job& job) const override {
    const std::size_t outputs = ensemble_.shape.outputs();
    const std::size_t rows = block.rows();
    std::fill_n(sums, rows * outputs, 0.0);
    std::array<std::uint32_t, kBlockRows> leaves;
    for (std::size_t index = 0; index < ensemble_.members.size(); ++index) {
      job.checkpoint();
      const Member& member = *ensemble_.members[index];
      member.route(block, {rows_.data(), rows}, leaves.data());
      for (std::size_t row = 0; row < rows; ++row) {
        member.leaves().emit(leaves[row], ensemble_.signal, [&](std::size_t output, double amount) {
          sums[row * outputs + output] += ensemble_.weights[index] * amount;
        });
      }
    }
  }

 private:
  static constexpr std::size_t kBlockRows = 1024;

  const Ensemble& ensemble_;
  std::array<std::uint32_t, kBlockRows> rows_{};
};

}  // namespace
}  // namespace detail

std::unique_ptr<detail::Scorer> Member::compile(const detail::Ensemble& ensemble,
                                                detail::Job& /*job*/) const {
  return std::make_unique<detail::RoutingScorer>(ensemble);
}

}  // namespace bagblend
