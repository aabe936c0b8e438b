#include "bag/learners.hpp"

#include "pocket/model/pocket_member.hpp"
#include "pocket/serve/pocket_ensemble.hpp"
#include "runtime/errors.hpp"
#include "tree/model/tree_member.hpp"
#include "tree/serve/forest.hpp"

namespace bagblend::detail {
namespace {

bool grows_trees(std::string_view learner) {
  require(learner == "tree" || learner == "stump" || learner == "pocket",
          "the members are of a learner that this release does not know. Upgrade bagblend.");
  return learner != "pocket";
}

}  // namespace

EnsemblePtr make_ensemble(std::string_view learner, const ModelShape& shape,
                          std::vector<MemberPtr> members) {
  if (grows_trees(learner)) return std::make_shared<Forest>(shape, std::move(members));
  return std::make_shared<PocketEnsemble>(shape, std::move(members));
}

void write_ensemble(ByteWriter& writer, const Ensemble& ensemble) {
  writer.put<std::uint64_t>(ensemble.size());
  for (const MemberPtr& member : ensemble.members()) member->write(writer);
}

EnsemblePtr read_ensemble(ByteReader& reader, std::string_view learner, const ModelShape& shape,
                          std::uint32_t version) {
  const bool trees = grows_trees(learner);
  std::vector<MemberPtr> members(reader.get_length(sizeof(std::uint64_t)));
  for (MemberPtr& member : members) {
    member = trees ? TreeMember::read(reader, shape, version) : PocketMember::read(reader, shape);
  }
  return make_ensemble(learner, shape, std::move(members));
}

}  // namespace bagblend::detail
