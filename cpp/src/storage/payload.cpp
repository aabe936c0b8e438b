#include "storage/payload.hpp"

#include <map>
#include <optional>
#include <string>

#include "bag/state.hpp"
#include "pocket/model/pocket_member.hpp"
#include "tree/model/tree_member.hpp"

namespace bagblend::detail {
namespace {

using MemberReader = MemberPtr (*)(ByteReader&, const ModelShape&);

MemberReader reader_for(const std::string& learner) {
  if (learner == "pocket") return PocketMember::read;
  if (learner == "stump" || learner == "tree") return TreeMember::read;
  refuse(
      "the model file holds members of a learner that this release does not know. Upgrade "
      "bagblend.");
}

// write() and read() are overloaded in pairs, a pair for each kind of field.

void write(ByteWriter& writer, std::size_t number) { writer.put<std::uint64_t>(number); }
void read(ByteReader& reader, std::size_t& number) { number = reader.get<std::uint64_t>(); }

void write(ByteWriter& writer, double number) { writer.put(number); }
void read(ByteReader& reader, double& number) { number = reader.get<double>(); }

void write(ByteWriter& writer, const std::string& text) { writer.put_array(text); }
void read(ByteReader& reader, std::string& text) { text = reader.get_text(); }

void write(ByteWriter& writer, const std::vector<double>& numbers) { writer.put_array(numbers); }
void read(ByteReader& reader, std::vector<double>& numbers) {
  numbers = reader.get_array<double>();
}

// In the order of Value's alternatives.
enum class ValueKind : std::uint8_t { none, flag, integer, real, text };

void write(ByteWriter& writer, const Value& value) {
  writer.put(static_cast<ValueKind>(value.index()));
  if (const auto* flag = std::get_if<bool>(&value)) writer.put(*flag);
  if (const auto* integer = std::get_if<std::int64_t>(&value)) writer.put(*integer);
  if (const auto* real = std::get_if<double>(&value)) writer.put(*real);
  if (const auto* text = std::get_if<std::string>(&value)) writer.put_array(*text);
}
void read(ByteReader& reader, Value& value) {
  const auto kind = reader.get_choice(ValueKind::text);
  if (kind == ValueKind::flag) value = reader.get_choice(true);
  if (kind == ValueKind::integer) value = reader.get<std::int64_t>();
  if (kind == ValueKind::real) value = reader.get<double>();
  if (kind == ValueKind::text) value = reader.get_text();
}

template <class T>
void write(ByteWriter& writer, const std::optional<T>& field) {
  writer.put(field.has_value());
  if (field) write(writer, *field);
}
template <class T>
void read(ByteReader& reader, std::optional<T>& field) {
  if (reader.get_choice(true)) read(reader, field.emplace());
}

template <class T>
void write(ByteWriter& writer, const std::vector<T>& list) {
  write(writer, list.size());
  for (const T& item : list) write(writer, item);
}
template <class T>
void read(ByteReader& reader, std::vector<T>& list) {
  list.resize(reader.get_length(1));
  for (T& item : list) read(reader, item);
}

template <class Key, class T>
void write(ByteWriter& writer, const std::map<Key, T>& map) {
  write(writer, map.size());
  for (const auto& [key, item] : map) {
    write(writer, key);
    write(writer, item);
  }
}
template <class Key, class T>
void read(ByteReader& reader, std::map<Key, T>& map) {
  for (std::size_t left = reader.get_length(1); left > 0; --left) {
    Key key{};
    read(reader, key);
    require_sound(map.empty() || map.rbegin()->first < key, "its keys are out of order");
    read(reader, map[key]);
  }
}

// The fields between the plan and the members, in file order, for writing and reading alike.
template <class State, class Transfer>
void for_each_field(State& state, const Transfer& transfer) {
  transfer(state.learner.name);
  transfer(state.learner.parameters);
  transfer(state.shape.classes);
  transfer(state.first_member);
  transfer(state.schema.labels);
  transfer(state.schema.column_names);
  transfer(state.schema.categories);
  transfer(state.notes.texts);
  transfer(state.notes.arrays);
  transfer(state.blend.weights);
  transfer(state.blend.intercept);
}

template <class Options, class Transfer>
void for_each_size(Options& sampling, const Transfer& transfer) {
  transfer(sampling.size);
  transfer(sampling.fraction);
  transfer(sampling.columns);
  transfer(sampling.block_length);
}

}  // namespace

void write_plan(ByteWriter& writer, const SamplingPlan& plan) {
  const Population population = plan.population();
  writer.put(plan.seed());
  write(writer, population.rows);
  write(writer, population.columns);
  writer.put_array(population.weights);
  writer.put_array(population.strata);
  writer.put_array(population.groups);
  writer.put(plan.sampling().scheme);
  writer.put(plan.sampling().with_replacement);
  writer.put(plan.sampling().columns_with_replacement);
  for_each_size(plan.sampling(), [&](const auto& field) { write(writer, field); });
}

SamplingPlan read_plan(ByteReader& reader) {
  const auto seed = reader.get<std::uint64_t>();
  const auto rows = reader.get<std::uint64_t>();
  const auto columns = reader.get<std::uint64_t>();
  const auto weights = reader.get_array<double>();
  const auto strata = reader.get_array<std::int32_t>();
  const auto groups = reader.get_array<std::int32_t>();
  Sampling sampling;
  sampling.scheme = reader.get_choice(Scheme::blocks);
  sampling.with_replacement = reader.get_choice(true);
  sampling.columns_with_replacement = reader.get_choice(true);
  for_each_size(sampling, [&](auto& field) { read(reader, field); });
  return {{rows, columns, weights, strata, groups}, sampling, seed};
}

void write_bag(ByteWriter& writer, const Bag& bag) {
  write_plan(writer, bag.plan());
  for_each_field(bag.state(), [&](const auto& field) { write(writer, field); });
  writer.put(bag.blend().voting);
  writer.put(bag.blend().link);
  writer.put(bag.data_fingerprint());
  write(writer, bag.size());
  for (const MemberPtr& member : bag.state().members) member->write(writer);
}

Bag read_bag(ByteReader& reader) {
  BagState state{
      .learner = {}, .plan = read_plan(reader), .shape = {}, .schema = {}, .members = {}};
  state.shape.columns = state.plan.population().columns;
  for_each_field(state, [&](auto& field) { read(reader, field); });
  require_sound(state.shape.classes <= kMaxClasses, "it has too many classes");
  state.blend.voting = reader.get_choice(Voting::hard);
  state.blend.link = reader.get_choice(Link::softmax);
  state.data_fingerprint = reader.get<std::uint64_t>();
  const MemberReader read_member = reader_for(state.learner.name);
  state.members.resize(reader.get_length(sizeof(std::uint64_t)));
  for (MemberPtr& member : state.members) member = read_member(reader, state.shape);
  require_sound(reader.at_end(), "it goes on past its last member");
  return Bag(std::move(state));
}

}  // namespace bagblend::detail
