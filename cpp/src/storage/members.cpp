// A bag's members as bytes.
#include "bag/learners.hpp"
#include "bag/state.hpp"
#include "storage/fields.hpp"
#include "storage/payload.hpp"

namespace bagblend::detail {

void write_members(ByteWriter& writer, const BagState& state) {
  write_fields(writer, state.data_fingerprint);
  write_ensemble(writer, *state.ensemble);
}

Bag read_members(ByteReader& reader, BagState state, std::uint32_t version) {
  state.shape.columns = state.plan.population().columns;
  require_sound(state.shape.classes <= kMaxClasses, "it has too many classes");
  read(reader, state.data_fingerprint);
  state.ensemble = read_ensemble(reader, state.learner.name, state.shape, version);
  require_sound(reader.at_end(), "it goes on past its last member");
  return Bag(std::move(state));
}

}  // namespace bagblend::detail
