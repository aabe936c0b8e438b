// The payload as tagged sections, so that a later release can add one without a new version.
//
// A reader skips a section that it does not know if its tag is in lower case. Upper case says that
// predictions would be wrong without it.
#include <algorithm>
#include <array>
#include <cstring>

#include "bag/state.hpp"
#include "storage/fields.hpp"
#include "storage/payload.hpp"

namespace bagblend::detail {
namespace {

using Tag = std::array<char, 4>;

constexpr Tag tag_of(std::string_view name) { return {name[0], name[1], name[2], name[3]}; }

constexpr Tag kPlan = tag_of("PLAN");
constexpr Tag kMembers = tag_of("MEMB");

// Calls visit(tag, fields...) for each section between the plan and the members.
template <class State, class Visit>
void for_each_section(State& state, const Visit& visit) {
  auto& schema = state.schema;
  auto& blend = state.blend;
  visit(tag_of("LRNR"), state.learner.name, state.learner.parameters, state.shape.classes,
        state.first_member);
  visit(tag_of("SCHM"), schema.labels, schema.column_names, schema.categories, schema.kinds,
        schema.column_labels);
  visit(tag_of("BLND"), blend.weights, blend.intercept, blend.voting, blend.link, blend.floor);
  visit(tag_of("meta"), state.metadata.texts, state.metadata.arrays);
}

template <class Write>
void write_section(ByteWriter& writer, Tag tag, const Write& write_body) {
  ByteWriter body;
  write_body(body);
  writer.put(tag);
  writer.put_array(body.take());
}

struct Section {
  Tag tag;
  ByteReader body;
};

Section take_section(std::string_view& rest) {
  ByteReader head(rest);
  const auto tag = head.get<Tag>();
  const std::size_t length = head.get_length(1);
  const auto body = rest.substr(sizeof tag + sizeof(std::uint64_t), length);
  rest.remove_prefix(sizeof tag + sizeof(std::uint64_t) + length);
  return {tag, ByteReader(body)};
}

void read_shared_section(Section& section, BagState& state) {
  bool known = false;
  for_each_section(state, [&](Tag tag, auto&... fields) {
    if (tag != section.tag) return;
    known = true;
    read_fields(section.body, fields...);
    require_sound(section.body.at_end(), "a section goes on past its last field");
  });
  require(known || (section.tag[0] >= 'a' && section.tag[0] <= 'z'),
          "the model file has a section that this release does not know. Upgrade bagblend.");
}

bool differ_only_in_members(const Bag& first, const Bag& other) {
  return first.plan() == other.plan() && first.learner() == other.learner() &&
         first.schema() == other.schema() && first.blend() == other.blend() &&
         first.size() == other.size() && first.first_member() == other.first_member() &&
         first.classes() + other.classes() == 0;
}

}  // namespace

void write_sections(ByteWriter& writer, std::span<const Bag> outputs) {
  require(!outputs.empty(), "there is no bag to save.");
  const Bag& first = outputs.front();
  for (const Bag& other : outputs.subspan(1)) {
    require(differ_only_in_members(first, other),
            "bags saved together must be regressions that differ only in their targets.");
  }
  write_section(writer, kPlan, [&](ByteWriter& body) { write_plan(body, first.plan()); });
  for_each_section(first.state(), [&](Tag tag, const auto&... fields) {
    write_section(writer, tag, [&](ByteWriter& body) { write_fields(body, fields...); });
  });
  for (const Bag& bag : outputs) {
    write_section(writer, kMembers, [&](ByteWriter& body) { write_members(body, bag.state()); });
  }
}

std::vector<Bag> read_sections(std::string_view payload) {
  Section section = take_section(payload);
  require_sound(section.tag == kPlan, "it does not begin with a sampling plan");
  BagState state{.plan = read_plan(section.body)};
  std::vector<Bag> outputs;
  while (!payload.empty()) {
    section = take_section(payload);
    if (section.tag != kMembers) {
      require_sound(outputs.empty(), "it goes on past its members");
      read_shared_section(section, state);
      continue;
    }
    outputs.push_back(read_members(section.body, state, kFormatVersion));
    require_sound(outputs.size() == 1 || differ_only_in_members(outputs.front(), outputs.back()),
                  "its outputs do not belong together");
    state.metadata = {};
  }
  require_sound(!outputs.empty(), "it has no members");
  return outputs;
}

}  // namespace bagblend::detail
