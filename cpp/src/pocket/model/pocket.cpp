#include "bagblend/pocket.hpp"

#include <algorithm>

#include "data/checks.hpp"
#include "pocket/model/pocket_member.hpp"
#include "pocket/train/pocket_trainer.hpp"

namespace bagblend {

using namespace detail;

namespace {

const PocketMember& as_pocket(const Member& member) {
  const auto* pocket = dynamic_cast<const PocketMember*>(&member);
  if (pocket == nullptr) refuse("this member is not a pocket. Use describe_tree.");
  return *pocket;
}

}  // namespace

Pocket::operator Learner() const {
  require(max_updates >= 1 && max_updates <= kMaxCount, "max_updates is ", max_updates,
          ", but must be between 1 and ", kMaxCount, ".");
  return {.info = {"pocket",
                   {{"max_updates", static_cast<std::int64_t>(max_updates)},
                    {"standardize", standardize},
                    {"fit_intercept", fit_intercept}}},
          .accepts_missing = false,
          .prepare = [options = *this](const Training& training) {
            return make_pocket_trainer(training, options);
          }};
}

PocketDescription describe_pocket(const Member& member) {
  const PocketMember& pocket = as_pocket(member);
  const Axes& axes = pocket.axes();
  const PlaneList planes = pocket.planes();
  PocketDescription description{{planes.count, pocket.shape().columns}, {}};
  for (std::size_t plane = 0; plane < planes.count; ++plane) {
    double* coefficients = description.coefficients.row(plane);
    std::fill_n(coefficients, pocket.shape().columns, 0.0);
    double intercept = planes[plane][axes.size()] * axes.constant();
    for (std::size_t index = 0; index < axes.size(); ++index) {
      const Axis axis = axes[index];
      const double slope = planes[plane][index] * axis.scale;
      coefficients[axis.column] += slope * axis.unit;
      intercept -= slope * axis.center;
    }
    description.intercepts.push_back(intercept);
  }
  return description;
}

Matrix<double> pocket_margins(const Member& member, const Features& features,
                              const Execution& execution) {
  const PocketMember& pocket = as_pocket(member);
  check_features_view(features);
  require(features.columns() == pocket.shape().columns, "the data has ", features.columns(),
          " columns, but the pocket was fitted on ", pocket.shape().columns, ".");
  const Schema schema;
  const LearnerInfo learner{"pocket", {}};
  const FeatureCheck check(features, schema, learner, false);

  const PlaneList planes = pocket.planes();
  const std::size_t work = planes.count * planes.stride;
  Matrix<double> margins(features.rows(), planes.count);
  Job job(execution);
  job.for_each_block(features.rows(), divide_up(std::size_t{1} << 16U, work),
                     0.2 * static_cast<double>(features.rows() * work),
                     [&](std::size_t first, std::size_t count, std::size_t /*worker*/) {
                       const Features block = features.slice(first, count);
                       static_cast<void>(check.check_block(block));
                       BAGBLEND_KERNEL(score_rows)(pocket, block, margins.row(first));
                     });
  return margins;
}

}  // namespace bagblend
