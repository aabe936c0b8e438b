// The scorer that serves any learner.
#include "bag/scorer.hpp"

#include <array>
#include <numeric>

#include "bag/ensemble.hpp"

namespace bagblend::detail {
namespace {

// Routes the rows through one member after another.
class PlainScorer final : public Scorer {
 public:
  explicit PlainScorer(const WeightedMembers& terms) : terms_(terms) {
    std::iota(rows_.begin(), rows_.end(), 0U);
  }

  [[nodiscard]] std::size_t block_rows() const override { return kBlockRows; }
  [[nodiscard]] double nanoseconds_per_row() const override {
    return 20.0 * static_cast<double>(terms_.members.size());
  }

  void sum(const Features& block, bool /*has_missing*/, Need /*need*/, double* sums,
           Job& job) const override {
    const std::size_t outputs = terms_.shape.outputs();
    const std::size_t rows = block.rows();
    std::fill_n(sums, rows * outputs, 0.0);
    std::array<std::uint32_t, kBlockRows> leaves;
    for (std::size_t index = 0; index < terms_.members.size(); ++index) {
      job.checkpoint();
      const Member& member = *terms_.members[index];
      member.route(block, {rows_.data(), rows}, leaves.data());
      for (std::size_t row = 0; row < rows; ++row) {
        member.leaves().emit(leaves[row], terms_.signal, [&](std::size_t output, double amount) {
          sums[row * outputs + output] += terms_.weights[index] * amount;
        });
      }
    }
  }

 private:
  static constexpr std::size_t kBlockRows = 1024;

  const WeightedMembers& terms_;
  std::array<std::uint32_t, kBlockRows> rows_{};
};

}  // namespace

std::unique_ptr<Scorer> Ensemble::scorer(const WeightedMembers& terms, Job& /*job*/) const {
  return std::make_unique<PlainScorer>(terms);
}

}  // namespace bagblend::detail
