// A bag's members as bytes.
#include "bag/state.hpp"
#include "pocket/model/pocket_member.hpp"
#include "storage/fields.hpp"
#include "storage/payload.hpp"
#include "tree/model/tree_member.hpp"

namespace bagblend::detail {
namespace {

using MemberReader = MemberPtr (*)(ByteReader&, const ModelShape&, std::uint32_t version);

MemberReader reader_for(const std::string& learner) {
  if (learner == "pocket") {
    return [](ByteReader& reader, const ModelShape& shape, std::uint32_t /*version*/) {
      return PocketMember::read(reader, shape);
    };
  }
  if (learner == "stump" || learner == "tree") return TreeMember::read;
  refuse(
      "the model file holds members of a learner that this release does not know. Upgrade "
      "bagblend.");
}

}  // namespace

void write_members(ByteWriter& writer, const BagState& state) {
  write_fields(writer, state.data_fingerprint, state.members.size());
  for (const MemberPtr& member : state.members) member->write(writer);
}

Bag read_members(ByteReader& reader, BagState state, std::uint32_t version) {
  state.shape.columns = state.plan.population().columns;
  require_sound(state.shape.classes <= kMaxClasses, "it has too many classes");
  read(reader, state.data_fingerprint);
  const MemberReader read_member = reader_for(state.learner.name);
  state.members.resize(reader.get_length(sizeof(std::uint64_t)));
  for (MemberPtr& member : state.members) member = read_member(reader, state.shape, version);
  require_sound(reader.at_end(), "it goes on past its last member");
  return Bag(std::move(state));
}

}  // namespace bagblend::detail
