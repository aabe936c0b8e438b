#include "tree/train/columns/category_encoder.hpp"

#include <algorithm>
#include <utility>

#include "runtime/errors.hpp"
#include "runtime/random.hpp"

namespace bagblend::detail {
namespace {

constexpr std::size_t kFolds = 8;
// A mean is shrunk toward the overall mean by this many rows' worth.
constexpr double kPriorRows = 5;
// Any order of two values is the same.
constexpr std::size_t kFewestForMeans = 3;
// Among fewer values, a count is just one more arbitrary order.
constexpr std::size_t kFewestForCounts = 16;
// An encoding ends with the values of an unseen category and of a gap.
constexpr std::size_t kExtraValues = 2;

bool has_counts(const CategoryColumn& categories) {
  return categories.size >= kFewestForCounts + kExtraValues;
}

}  // namespace

CategoryColumns find_category_columns(const Training& training) {
  CategoryColumns found;
  for (const auto& listed : training.schema.categories) {
    const auto column = static_cast<std::uint32_t>(listed.first);
    const std::size_t count = listed.second.size();
    if (training.schema.kind(column) != ColumnKind::category || count < kFewestForMeans) continue;
    require(!training.features.is_sparse(), "column ", column,
            " holds categories, which trees take only in dense features. Make the features dense, "
            "or one-hot encode the column.");
    CategoryColumn& categories = found[column] = {
        count + kExtraValues, std::vector<std::uint32_t>(training.features.rows())};
    training.features.visit([&](const auto& view) {
      for (std::size_t row = 0; row < view.rows; ++row) {
        categories.indices[row] =
            static_cast<std::uint32_t>(encoding_index(view(row, column), categories.size));
      }
    });
  }
  return found;
}

void CategoryEncoder::encode(std::uint64_t member_seed,
                             std::span<const std::uint32_t> member_columns,
                             std::span<const std::uint32_t> rows, const SampleRows& sample,
                             const RankedTable& shared) {
  encodings_.clear();
  if (columns_.empty()) return;
  rows_ = rows;
  sample_ = sample;
  std::vector<const CategoryColumns::value_type*> drawn;
  std::size_t count = 0;
  for (const std::uint32_t column : member_columns) {
    const auto found = columns_.find(column);
    if (found == columns_.end()) continue;
    drawn.push_back(&*found);
    count += has_counts(found->second) ? 2 : 1;
  }
  table_.reset(shared, count);
  // Stream 0 is the root's.
  assign_folds(derive(member_seed, 1));
  for (const auto* entry : drawn) {
    training_.job.checkpoint();
    // With several classes, each column stands for one of them.
    if (encodings_.empty() || training_.shape.classes > 2)
      load_targets(derive(member_seed, std::uint64_t{2} + entry->first));
    encode_means(entry->first, entry->second);
    if (has_counts(entry->second)) encode_counts(entry->first, entry->second);
  }
}

void CategoryEncoder::assign_folds(std::uint64_t seed) {
  const std::span<const std::int32_t> groups = training_.sampler.population().groups;
  folds_.resize(rows_.size());
  std::ranges::transform(rows_, folds_.begin(), [&](std::uint32_t row) {
    const std::uint64_t unit = groups.empty() ? row : static_cast<std::uint32_t>(groups[row]);
    return static_cast<std::uint32_t>(mix(seed + unit * kGoldenStep) % kFolds);
  });
}

// Weights are scaled to average 1, since the prior is counted in rows.
void CategoryEncoder::load_targets(std::uint64_t seed) {
  const auto size = static_cast<std::uint32_t>(rows_.size());
  const std::span<const double> weights = training_.weights;
  double heaviest = 0;
  double total = 0;
  if (!weights.empty()) {
    for (const std::uint32_t row : rows_) heaviest = std::max(heaviest, weights[row]);
    for (const std::uint32_t row : rows_) total += weights[row] / heaviest;
  }
  const std::uint32_t drawn_class =
      sample_.labels.empty() ? 0 : sample_.labels[Random(seed).below(size)];
  double sum = 0;
  terms_.resize(size);
  for (std::size_t index = 0; index < size; ++index) {
    const double weight = weights.empty() ? 1 : weights[rows_[index]] / heaviest * (size / total);
    const double target = sample_.labels.empty()
                              ? scale_(sample_.targets[index])
                              : static_cast<double>(sample_.labels[index] == drawn_class);
    terms_[index] = {weight, weight * target};
    sum += weight * target;
  }
  overall_mean_ = sum / size;
}

// Means are kept as differences from the overall mean, which a float holds more finely.
void CategoryEncoder::encode_means(std::uint32_t column, const CategoryColumn& categories) {
  const std::size_t unseen = categories.size - kExtraValues;
  cells_.resize(rows_.size());
  sums_.assign(categories.size * kFolds, {});
  for (std::size_t index = 0; index < rows_.size(); ++index) {
    Sum& sum = sums_[cells_[index] = categories.indices[rows_[index]] * kFolds + folds_[index]];
    sum.weight += terms_[index].weight;
    sum.target += terms_[index].target;
  }
  Encoding encoding{column, std::vector<float>(categories.size)};
  values_.assign(sums_.size(), 0);
  for (std::size_t category = 0; category < categories.size; ++category) {
    if (category == unseen) continue;
    const std::span<const Sum> folds(&sums_[category * kFolds], kFolds);
    Sum all{};
    for (const Sum& fold : folds) all = {all.weight + fold.weight, all.target + fold.target};
    if (all.weight == 0) continue;
    // Every fold shrinks alike. Otherwise a category whose rows all agree would get a value in
    // prediction that none of them had in training, and could reach another category's leaf.
    const double trust = all.weight / (all.weight + kPriorRows);
    const auto shrunk = [&](double weight, double target) {
      return weight > 0 ? static_cast<float>((target / weight - overall_mean_) * trust) : 0.0F;
    };
    encoding.values[category] = shrunk(all.weight, all.target);
    for (std::size_t fold = 0; fold < kFolds; ++fold) {
      if (folds[fold].weight == 0) continue;
      // Summed afresh, since subtracting a heavy fold could leave only rounding.
      Sum rest{};
      for (std::size_t other = 0; other < kFolds; ++other) {
        if (other == fold) continue;
        rest = {rest.weight + folds[other].weight, rest.target + folds[other].target};
      }
      values_[category * kFolds + fold] = shrunk(rest.weight, rest.target);
    }
  }
  table_.set_column(encodings_.size(), sample_.rows, cells_, values_, training_.job);
  encodings_.push_back(std::move(encoding));
}

void CategoryEncoder::encode_counts(std::uint32_t column, const CategoryColumn& categories) {
  std::vector<std::uint32_t> counts(categories.size);
  for (std::uint32_t& cell : cells_) ++counts[cell /= kFolds];
  counts[categories.size - kExtraValues] = 0;
  values_.resize(counts.size());
  // A row does not count itself. New rows get the same number, or they would cross the thresholds
  // between categories of nearly equal counts.
  std::ranges::transform(counts, values_.begin(), [](std::uint32_t count) {
    return static_cast<float>(std::max(count, 1U) - 1);
  });
  table_.set_column(encodings_.size(), sample_.rows, cells_, values_, training_.job);
  encodings_.push_back({column, values_});
}

}  // namespace bagblend::detail
