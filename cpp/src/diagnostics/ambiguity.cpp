// The ambiguity decomposition of a bag, in one pass of the members over each block of rows.
#include <algorithm>

#include "bagblend/diagnostics.hpp"
#include "diagnostics/ambiguity_sums.hpp"
#include "diagnostics/dataset_checks.hpp"
#include "runtime/errors.hpp"

namespace bagblend {

Ambiguity ambiguity(const Bag& bag, const Dataset& data, const Execution& execution) {
  using namespace detail;
  require(bag.blend().link == Link::average,
          "ambiguity needs a weighted average of the members, but this bag is a linear blend.");
  const BagState& state = bag.state();
  check_dataset(state, data);
  Job job(execution);
  const bool has_missing = state.feature_check(data.features).check_all(job);

  const std::size_t rows = data.features.rows();
  const std::vector<double> zeros(rows);
  Ambiguity result{zeros, zeros, zeros};
  const std::vector<double>& weights = bag.blend().weights;
  const double heaviest = weights.empty() ? 1 : std::ranges::max(weights);
  const Signal signal = averaged_signal(bag.blend(), state.shape);
  const auto router = state.ensemble->router(rows, job);

  const auto decompose = [&](auto sums, std::size_t first_row, std::size_t count) {
    const auto add_member = [&](std::size_t member, const std::uint32_t* reached) {
      const double weight = weights.empty() ? 1 : weights[member] / heaviest;
      const Leaves& leaves = state.ensemble->leaves(member);
      sums.add([weight](std::size_t /*row*/) { return weight; },
               [&](std::size_t row, const auto& take) { leaves.emit(reached[row], signal, take); });
    };
    router->route(data.features.slice(first_row, count), has_missing, {}, job, add_member);
    sums.write(result, first_row);
  };
  constexpr std::size_t kBlockCells = std::size_t{1} << 18U;
  const std::size_t block_rows =
      std::min({router->block_rows(), divide_up(kBlockCells, state.shape.outputs()),
                divide_up(rows, job.threads())});
  job.for_each_block(
      rows, block_rows, 10.0 * static_cast<double>(rows * bag.size()),
      [&](std::size_t first, std::size_t count, std::size_t /*worker*/) {
        if (bag.classes() > 0) {
          decompose(LabelAmbiguity(data.labels.subspan(first, count), bag.classes()), first, count);
        } else {
          decompose(TargetAmbiguity(row_major(&data.targets[first], count, 1)), first, count);
        }
      });
  return result;
}

}  // namespace bagblend
