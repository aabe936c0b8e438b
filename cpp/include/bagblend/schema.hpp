// What a model's numbers mean: its labels, and its columns' names, kinds and categories.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace bagblend {

/// A label, category or parameter as the user wrote it. Text is UTF-8; monostate is "none".
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

enum class ColumnKind : std::uint8_t {
  /// Numbers or times; or, if the column lists categories, their codes, with NaN for any other.
  unspecified,
  number,
  /// Seconds: since 1970 in UTC for a date, since midnight for a time of day.
  time,
  /// Codes of values that have no order.
  category,
  /// Codes that rise with the values' order.
  ordered_category,
};

/// The code of a value that a category or ordered_category column does not list. A gap is NaN.
inline constexpr double kUnseenCategory = -1;

/// A column's categories; each one's code is its index. Copies share the list, which may be long.
class Categories {
 public:
  Categories(std::vector<Value> values = {});
  Categories(std::initializer_list<Value> values) : Categories(std::vector(values)) {}

  void push_back(Value value);

  operator const std::vector<Value>&() const { return *values_; }
  [[nodiscard]] std::size_t size() const { return values_->size(); }
  [[nodiscard]] bool empty() const { return values_->empty(); }
  [[nodiscard]] auto begin() const { return values_->cbegin(); }
  [[nodiscard]] auto end() const { return values_->cend(); }
  [[nodiscard]] const Value& at(std::size_t code) const { return values_->at(code); }
  const Value& operator[](std::size_t code) const { return (*values_)[code]; }
  bool operator==(const Categories& other) const;

 private:
  std::shared_ptr<std::vector<Value>> values_;
};

/// Every part is optional: a list is empty, or has one entry per class or column.
struct Schema {
  /// labels[k] is the user's name for class k.
  std::vector<Value> labels{};
  std::vector<std::string> column_names{};
  /// By column: categories[column][code] is the category that the feature value `code` stands for.
  std::map<std::size_t, Categories> categories{};
  std::vector<ColumnKind> kinds{};
  /// In place of column_names, for a frame whose columns are labelled by something other than text.
  std::vector<Value> column_labels{};

  [[nodiscard]] ColumnKind kind(std::size_t column) const {
    return kinds.empty() ? ColumnKind::unspecified : kinds[column];
  }
  /// The schema of a table that holds just these columns, which may repeat.
  [[nodiscard]] Schema select(std::span<const std::uint32_t> columns) const;
  bool operator==(const Schema&) const = default;
};

}  // namespace bagblend
