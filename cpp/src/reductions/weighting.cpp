#include "reductions/weighting.hpp"

#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <string>

#include "reductions/row_sums.hpp"
#include "runtime/errors.hpp"

namespace bagblend::detail {
namespace {

// Threads share rows in multiples of this, which keeps blocks in whole cache lines.
constexpr std::size_t kRowsToShare = 512;

MatrixView<double> shared_by(std::size_t rows, std::span<const double> weights) {
  return {weights.data(), rows, weights.size(), 0, 1};
}

bool is_whole(double weight) { return weight == std::floor(weight); }

// Beyond this range, a mass times a value from 1e-290 to 1e300 could leave the range of a double.
bool is_moderate(double mass) { return mass > 0x1p-40 && mass < 0x1p24; }

}  // namespace

struct Weighting::Workspace {
  std::vector<double> masses;
  std::vector<double> scaled;
};

Weighting::Weighting(const MemberWeights& weights, WeightRule rule, const char* name,
                     std::size_t rows, std::size_t members)
    : rule_(rule) {
  require(rows > 0 && members > 0, name, " is empty: it has ", rows, " rows and ", members,
          " members. Pass at least one of each.");
  require(members <= kMaxCount, name, " has ", members, " members, but the limit is ", kMaxCount,
          ". Reduce them in parts.");
  ones_.assign(members, 1.0);
  given_ = shared_by(rows, ones_);
  if (const auto* matrix = std::get_if<MatrixView<double>>(&weights)) {
    require(matrix->rows == rows && matrix->columns == members, "weights has shape (", matrix->rows,
            ", ", matrix->columns, "), but ", name, " has ", rows, " rows and ", members,
            " members. Pass one weight a member, or one for each row and member.");
    require(matrix->data != nullptr, "the view of the weights has no data. Point it at them.");
    given_ = *matrix;
  } else if (const auto* list = std::get_if<std::span<const double>>(&weights)) {
    require(list->size() == members, "weights has ", list->size(), " entries, but ", name, " has ",
            members, " members. Pass one weight a member, or one for each row and member.");
    given_ = shared_by(rows, *list);
  }
  if (!is_shared()) return;

  check_row(0);
  shared_.resize(members);
  for (std::size_t member = 0; member < members; ++member) shared_[member] = given_(0, member);
  if (rule_ == WeightRule::free) return;
  if (std::ranges::adjacent_find(shared_, std::not_equal_to{}) == shared_.end()) {
    given_ = shared_by(rows, ones_);
    shared_ = ones_;
  }
  if (std::ranges::all_of(shared_, is_whole)) {
    whole_mass_ = std::accumulate(shared_.begin(), shared_.end(), 0.0);
  }
  shared_mass_ = scale_row(0, shared_.data());
}

void Weighting::check_row(std::size_t row) const {
  const auto place = [&] { return is_shared() ? "" : " in row " + std::to_string(row); };
  bool has_positive = false;
  for (std::size_t member = 0; member < given_.columns; ++member) {
    const double weight = given_(row, member);
    if (!std::isfinite(weight)) {
      refuse("the weight of member ", member, place(), " is ",
             std::isnan(weight) ? "NaN" : "infinite",
             ". Weights must be finite; use 0 to leave a member out.");
    }
    if (rule_ == WeightRule::shares && weight < 0) {
      refuse("the weight of member ", member, place(), " is negative (", weight,
             "). Weights must be at least 0.");
    }
    has_positive |= weight > 0;
  }
  if (rule_ == WeightRule::shares && !has_positive) {
    refuse("weights are all zero", place(), ". Give at least one member a positive weight.");
  }
}

double Weighting::scale_row(std::size_t row, double* scaled) const {
  const std::size_t members = given_.columns;
  double largest = 0;
  for (std::size_t member = 0; member < members; ++member) {
    largest = std::max(largest, given_(row, member));
  }
  const int exponent = std::ilogb(largest) + 1 + static_cast<int>(std::bit_width(members));
  for (std::size_t member = 0; member < members; ++member) {
    scaled[member] = std::ldexp(given_(row, member), -exponent);
  }
  double mass = 0;
  BAGBLEND_KERNEL(sum_values)(row_major(scaled, 1, members), shared_by(1, ones_), &mass);
  return mass;
}

BlockWeights Weighting::weigh_rows(std::size_t first, std::size_t count,
                                   Workspace& workspace) const {
  auto& [masses, scaled] = workspace;
  if (is_shared()) {
    masses.resize(count, shared_mass_);
    return {shared_by(count, shared_), masses};
  }
  const MatrixView<double> block = given_.slice(first, count);
  masses.resize(count);
  const bool has_negative =
      !BAGBLEND_KERNEL(sum_non_negative)(block, shared_by(count, ones_), masses.data());
  if (rule_ == WeightRule::free) {
    for (std::size_t row = 0; row < count; ++row) {
      if (!std::isfinite(masses[row])) check_row(first + row);
    }
    return {block, masses};
  }
  if (!has_negative && std::ranges::all_of(masses, is_moderate)) return {block, masses};

  scaled.resize(count * block.columns);
  for (std::size_t row = 0; row < count; ++row) {
    check_row(first + row);
    double* target = &scaled[row * block.columns];
    // Moderate rows stay as they are, so that no row's result depends on its neighbours.
    for (std::size_t member = 0; member < block.columns; ++member) {
      target[member] = block(row, member);
    }
    if (!is_moderate(masses[row])) masses[row] = scale_row(first + row, target);
  }
  return {row_major(scaled.data(), count, block.columns), masses};
}

void Weighting::run(std::size_t block_rows, double nanoseconds, const Execution& execution,
                    FunctionRef<void(std::size_t, const BlockWeights&)> body) const {
  Job job(execution);
  PerWorker<Workspace> workspaces(job);
  const double values = static_cast<double>(given_.rows) * static_cast<double>(given_.columns);
  const std::size_t longest = std::max<std::size_t>(block_rows, 1);
  // Long blocks are few, so they are evened out between the threads.
  const std::size_t blocks = round_up(divide_up(given_.rows, longest), job.threads());
  const std::size_t even = round_up(divide_up(given_.rows, blocks), kRowsToShare);
  job.for_each_block(given_.rows, round_up(std::min(longest, even), 4), values * nanoseconds,
                     [&](std::size_t first, std::size_t count, std::size_t worker) {
                       body(first, weigh_rows(first, count, workspaces.get(worker)));
                     });
}

}  // namespace bagblend::detail
