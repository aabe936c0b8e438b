// The encoding of each kind of field in a model file: write() and read() are overloaded in pairs.
#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "bagblend/bag.hpp"
#include "runtime/bytes.hpp"

namespace bagblend::detail {

void write(ByteWriter& writer, std::unsigned_integral auto number) {
  writer.put<std::uint64_t>(number);
}
void read(ByteReader& reader, std::unsigned_integral auto& number) {
  number = reader.get<std::uint64_t>();
}

inline void write(ByteWriter& writer, double number) { writer.put(number); }
inline void read(ByteReader& reader, double& number) { number = reader.get<double>(); }

inline void write(ByteWriter& writer, const std::string& text) { writer.put_array(text); }
inline void read(ByteReader& reader, std::string& text) { text = reader.get_text(); }

inline void write(ByteWriter& writer, const std::vector<double>& numbers) {
  writer.put_array(numbers);
}
inline void read(ByteReader& reader, std::vector<double>& numbers) {
  numbers = reader.get_array<double>();
}

template <class Enum>
  requires std::is_enum_v<Enum>
void write(ByteWriter& writer, Enum option) {
  writer.put(option);
}
inline void read(ByteReader& reader, Voting& voting) { voting = reader.get_choice(Voting::hard); }
inline void read(ByteReader& reader, Link& link) { link = reader.get_choice(Link::softmax); }
inline void read(ByteReader& reader, ColumnKind& kind) {
  kind = reader.get_choice(ColumnKind::ordered_category);
}

// In the order of Value's alternatives.
enum class ValueKind : std::uint8_t { none, flag, integer, real, text };

inline void write(ByteWriter& writer, const Value& value) {
  writer.put(static_cast<ValueKind>(value.index()));
  if (const auto* flag = std::get_if<bool>(&value)) writer.put(*flag);
  if (const auto* integer = std::get_if<std::int64_t>(&value)) writer.put(*integer);
  if (const auto* real = std::get_if<double>(&value)) writer.put(*real);
  if (const auto* text = std::get_if<std::string>(&value)) writer.put_array(*text);
}
inline void read(ByteReader& reader, Value& value) {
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

inline void write(ByteWriter& writer, const Categories& categories) {
  write<Value>(writer, categories);
}
inline void read(ByteReader& reader, Categories& categories) {
  std::vector<Value> values;
  read(reader, values);
  categories = std::move(values);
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

template <class... Fields>
void write_fields(ByteWriter& writer, const Fields&... fields) {
  (write(writer, fields), ...);
}
template <class... Fields>
void read_fields(ByteReader& reader, Fields&... fields) {
  (read(reader, fields), ...);
}

}  // namespace bagblend::detail
