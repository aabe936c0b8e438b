// A bag as a value: its parts, and the bags that can be made from it.
#include "bagblend/bag.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bag/blend_formula.hpp"
#include "bag/state.hpp"
#include "runtime/errors.hpp"
#include "tree/train/splits/criteria.hpp"

namespace bagblend {

using detail::BagState;
using detail::require;

void detail::check_member_range(std::size_t first_member, std::size_t members) {
  require(members >= 1 && members <= kMaxMembers,
          "the number of members (n_estimators) must be from 1 to ", kMaxMembers, ", not ", members,
          ".");
  require(first_member <= kMaxMembers - members, "members are numbered below ", kMaxMembers, ".");
}

namespace {

// Records what "auto" stood for, so that a bag joins, and loads as, one that named its criterion.
void name_criterion(LearnerInfo& learner, std::size_t classes) {
  const auto found = learner.parameters.find("criterion");
  if (found == learner.parameters.end()) return;
  auto* const name = std::get_if<std::string>(&found->second);
  if (name == nullptr || *name != criterion_name(Criterion::automatic)) return;
  *name = criterion_name(detail::resolve_criterion(Criterion::automatic, classes));
}

}  // namespace

Bag::Bag(BagState state) {
  name_criterion(state.learner, state.shape.classes);
  detail::check_member_range(state.first_member, state.ensemble->size());
  detail::check_schema(state.schema, state.shape.columns, state.shape.classes);
  detail::check_blend(state.blend, state.shape, state.ensemble->size());
  state_ = std::make_shared<const BagState>(std::move(state));
}

std::size_t Bag::size() const { return state_->ensemble->size(); }
std::size_t Bag::columns() const { return state_->shape.columns; }
std::size_t Bag::classes() const { return state_->shape.classes; }
std::size_t Bag::first_member() const { return state_->first_member; }
std::uint64_t Bag::data_fingerprint() const { return state_->data_fingerprint; }
const LearnerInfo& Bag::learner() const { return state_->learner; }
const SamplingPlan& Bag::plan() const { return state_->plan; }
const Schema& Bag::schema() const { return state_->schema; }
const Blend& Bag::blend() const { return state_->blend; }
const Metadata& Bag::metadata() const { return state_->metadata; }

const Member& Bag::member(std::size_t index) const {
  require(index < size(), "there is no member ", index, " in a bag of ", size(), ".");
  return *state_->ensemble->members()[index];
}

Bag Bag::with_blend(Blend blend) const {
  BagState state = *state_;
  state.blend = std::move(blend);
  return Bag(std::move(state));
}

Bag Bag::with_metadata(Metadata metadata) const {
  BagState state = *state_;
  state.metadata = std::move(metadata);
  return Bag(std::move(state));
}

Bag Bag::extract(std::size_t index) const {
  const Member& whole = member(index);
  const auto kept = plan().columns(first_member() + index);
  const detail::ModelShape shape{kept.size(), classes()};
  return Bag(BagState{
      .learner = learner(),
      .plan = {{plan().population().rows, kept.size()}, {.with_replacement = false}, plan().seed()},
      .shape = shape,
      .schema = schema().select(kept),
      .ensemble = state_->ensemble->with_members(shape, {whole.restricted_to(kept)})});
}

std::vector<double> Bag::feature_importances() const {
  std::vector<double> totals(columns());
  for (std::size_t index = 0; index < size(); ++index) {
    const double weight = blend().weights.empty() ? 1 : std::abs(blend().weights[index]);
    member(index).add_importances(weight, totals);
  }
  const double sum = std::accumulate(totals.begin(), totals.end(), 0.0);
  if (sum > 0) {
    for (double& total : totals) total /= sum;
  }
  return totals;
}

Bag join(std::span<const Bag> parts) {
  require(!parts.empty(), "there are no bags to join.");
  BagState whole = parts.front().state();
  whole.blend = {.voting = parts.back().blend().voting};
  whole.metadata = {};
  std::vector members(whole.ensemble->members().begin(), whole.ensemble->members().end());
  for (const Bag& part : parts.subspan(1)) {
    require(part.learner() == whole.learner,
            "the new members come from another learner, or other parameters, than the old.");
    require(part.plan() == whole.plan,
            "the new members come from another sampling plan than the old: the seed, the data's "
            "shape, the weights, the groups or a sampling option changed.");
    Schema schema = part.schema();
    // What the first part left unsaid, it cannot disagree with.
    if (whole.schema.labels.empty()) schema.labels.clear();
    if (whole.schema.kinds.empty()) schema.kinds.clear();
    if (whole.schema.column_labels.empty()) schema.column_labels.clear();
    require(part.classes() == whole.shape.classes && schema == whole.schema,
            "the new members have other labels, column names or categories than the old.");
    require(part.first_member() == whole.first_member + members.size(),
            "bags to be joined must hold consecutive ranges of members.");
    if (part.data_fingerprint() != whole.data_fingerprint) whole.data_fingerprint = 0;
    const auto more = part.state().ensemble->members();
    members.insert(members.end(), more.begin(), more.end());
  }
  whole.ensemble = whole.ensemble->with_members(whole.shape, std::move(members));
  return Bag(std::move(whole));
}

}  // namespace bagblend
