#include "reductions/gram.hpp"

#include <algorithm>
#include <vector>

#include "runtime/errors.hpp"
#include "runtime/job.hpp"

namespace bagblend::detail {
namespace {

constexpr std::size_t kBlockRows = 96;
// Each task has sums of its own, so tasks are few. Their number must not depend on the threads.
constexpr std::size_t kTasks = 20;
constexpr std::size_t kLeastTaskRows = 4096;

struct Task {
  std::size_t fold;
  std::span<const std::size_t> rows;
  Buffer<double> sums{};
};

std::vector<std::vector<std::size_t>> rows_by_fold(const GramRows& input, std::size_t folds) {
  const std::size_t rows = input.values.rows();
  require(input.values.columns() > 0 && input.weights.size() == rows &&
              input.folds.size() == rows && input.lines.size() % input.values.columns() == 0 &&
              input.basis.size() == rows * input.terms(),
          "the shapes of a Gram matrix's parts disagree");
  std::vector<std::vector<std::size_t>> lists(folds);
  for (std::size_t row = 0; row < rows; ++row) {
    const auto fold = static_cast<std::size_t>(input.folds[row]);
    require(fold < folds, "row ", row, " is in none of the ", folds, " folds");
    lists[fold].push_back(row);
  }
  return lists;
}

std::span<const std::size_t> block_at(std::span<const std::size_t> rows, std::size_t first) {
  return rows.subspan(first, std::min(kBlockRows, rows.size() - first));
}

}  // namespace

Matrix<double> fold_grams(const GramRows& input, std::size_t folds, const Execution& execution) {
  const auto lists = rows_by_fold(input, folds);
  const std::size_t rows = input.values.rows();
  const std::size_t width = input.width();
  const std::size_t padded = round_up(width, kGramPadding);
  // An odd number of cache lines, so that a column of the block spreads over the cache's sets.
  const std::size_t stride = padded | 8U;

  std::vector<Task> tasks;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    const std::span<const std::size_t> own = lists[fold];
    const std::size_t step = std::max(kLeastTaskRows, divide_up(own.size() * folds, kTasks));
    for (std::size_t first = 0; first < own.size(); first += step) {
      tasks.push_back({fold, own.subspan(first, std::min(step, own.size() - first))});
    }
  }

  Job job(execution);
  const double cost = 0.02 * static_cast<double>(rows) * static_cast<double>(padded * padded);
  job.for_each(tasks.size(), cost, [&](std::size_t index, std::size_t /*worker*/) {
    Task& task = tasks[index];
    task.sums.assign(checked_product(padded, stride), 0.0);
    Buffer<double> packed(kBlockRows * stride, 0.0);
    for (std::size_t first = 0; first < task.rows.size(); first += kBlockRows) {
      const auto block = block_at(task.rows, first);
      const auto upcoming = block_at(task.rows, first + block.size());
      BAGBLEND_KERNEL(add_to_gram)(input, block, upcoming, packed.data(), task.sums.data(), stride);
      job.checkpoint();
    }
  });

  Matrix<double> grams(folds, checked_product(width, width));
  std::fill_n(grams.row(0), folds * width * width, 0.0);
  for (const Task& task : tasks) {
    double* gram = grams.row(task.fold);
    for (std::size_t row = 0; row < width; ++row) {
      for (std::size_t column = 0; column <= row; ++column) {
        gram[row * width + column] += task.sums[row * stride + column];
        gram[column * width + row] = gram[row * width + column];
      }
    }
  }
  return grams;
}

}  // namespace bagblend::detail
