#include "bagblend/schema.hpp"

#include <utility>

namespace bagblend {

Categories::Categories(std::vector<Value> values)
    : values_(std::make_shared<std::vector<Value>>(std::move(values))) {}

void Categories::push_back(Value value) {
  if (values_.use_count() > 1) *this = *values_;
  values_->push_back(std::move(value));
}

bool Categories::operator==(const Categories& other) const {
  return values_ == other.values_ || *values_ == *other.values_;
}

Schema Schema::select(std::span<const std::uint32_t> columns) const {
  Schema part{.labels = labels};
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const std::size_t column = columns[at];
    if (!column_names.empty()) part.column_names.push_back(column_names[column]);
    if (!kinds.empty()) part.kinds.push_back(kinds[column]);
    if (!column_labels.empty()) part.column_labels.push_back(column_labels[column]);
    if (categories.contains(column)) part.categories.emplace(at, categories.at(column));
  }
  return part;
}

}  // namespace bagblend
