// Reads format version 1, whose fields follow one another without tags.
#include "bag/state.hpp"
#include "storage/fields.hpp"
#include "storage/payload.hpp"

namespace bagblend::detail {
namespace {

// Python listed the columns of times in the metadata. Category columns stay unspecified, since
// these models take an unseen category as missing.
void move_time_columns_to_schema(BagState& state) {
  const auto times = state.metadata.arrays.extract("time_columns");
  if (times.empty()) return;
  auto& kinds = state.schema.kinds;
  kinds.assign(state.plan.population().columns, ColumnKind::number);
  for (const double column : times.mapped()) {
    require_sound(column >= 0 && column < static_cast<double>(kinds.size()),
                  "it lists a column of times that is not there");
    kinds[static_cast<std::size_t>(column)] = ColumnKind::time;
  }
  for (const auto& [column, categories] : state.schema.categories) {
    if (column < kinds.size()) kinds[column] = ColumnKind::unspecified;
  }
}

}  // namespace

Bag read_version_1(std::string_view payload) {
  ByteReader reader(payload);
  BagState state{.plan = read_plan(reader)};
  read_fields(reader, state.learner.name, state.learner.parameters, state.shape.classes,
              state.first_member, state.schema.labels, state.schema.column_names,
              state.schema.categories, state.metadata.texts, state.metadata.arrays,
              state.blend.weights, state.blend.intercept, state.blend.voting, state.blend.link);
  move_time_columns_to_schema(state);
  return read_members(reader, std::move(state), 1);
}

}  // namespace bagblend::detail
