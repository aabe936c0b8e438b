// A tree's bytes in a model file, as docs/model-file.md lays them out.
#include "tree/model/tree_file.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tree/model/byte_planes.hpp"

namespace bagblend::detail {
namespace {

// A split's word is its column, shifted above these flags.
constexpr std::uint64_t kLeftIsLeaf = 1;
constexpr std::uint64_t kRightIsLeaf = 2;
constexpr std::uint64_t kMissingGoesLeft = 4;
constexpr unsigned kFlagBits = 3;

// A leaf has a word for each class present: the class, shifted above this flag.
constexpr std::uint32_t kEndsLeaf = 1;

std::uint64_t word_of(const Split& split) {
  return std::uint64_t{split.column()} << kFlagBits | (is_leaf(split.left) ? kLeftIsLeaf : 0) |
         (is_leaf(split.right) ? kRightIsLeaf : 0) |
         (split.condition.missing_goes_left ? kMissingGoesLeft : 0);
}

// Reads the leaves' arrays, and hands the leaves to a builder from left to right.
class LeafReader {
 public:
  LeafReader(std::string_view& bytes, const ModelShape& shape, std::size_t leaves,
             std::size_t words, std::size_t values)
      : shape_(shape),
        words_(take_planes<std::uint32_t>(bytes, words)),
        values_(take_planes<double>(bytes, values)),
        rows_(take_planes<std::uint32_t>(bytes, leaves)),
        weights_(take_planes<double>(bytes, leaves)),
        variances_(take_planes<double>(bytes, leaves)) {}

  void add_next(TreeBuilder& builder) {
    outputs_.clear();
    if (shape_.classes == 0) {
      outputs_.push_back({0, next_value()});
    } else {
      read_classes();
    }
    require_sound(leaf_ < rows_.size(), "a tree's nodes do not form a tree");
    const NodeStatistics statistics{weights_[leaf_], rows_[leaf_], variances_[leaf_]};
    ++leaf_;
    const bool is_sound = rows_[0] == 0 ? statistics.rows == 0 && statistics.weight == 0
                                        : statistics.rows > 0 && statistics.weight > 0;
    require_sound(is_sound && std::isfinite(statistics.weight) && statistics.variance >= 0 &&
                      std::isfinite(statistics.variance),
                  "a leaf's weight is out of range");
    add_checked_leaf(builder, shape_, outputs_, statistics);
  }

  [[nodiscard]] bool at_end() const {
    return leaf_ == rows_.size() && word_ == words_.size() && value_ == values_.size();
  }

 private:
  double next_value() {
    require_sound(value_ < values_.size(), "a leaf has no value");
    return values_[value_++];
  }

  void read_classes() {
    do {
      require_sound(word_ < words_.size(), "a leaf has no end");
      outputs_.push_back({words_[word_] >> 1U, 1});
    } while ((words_[word_++] & kEndsLeaf) == 0);
    if (outputs_.size() == 1) return;
    for (ClassWeight& output : outputs_) output.weight = next_value();
  }

  const ModelShape& shape_;
  // In the order of the file.
  std::vector<std::uint32_t> words_;
  std::vector<double> values_;
  std::vector<std::uint32_t> rows_;
  std::vector<double> weights_;
  std::vector<double> variances_;
  std::size_t leaf_ = 0;
  std::size_t word_ = 0;
  std::size_t value_ = 0;
  std::vector<ClassWeight> outputs_;
};

// Returns the column of each.
std::vector<std::uint32_t> read_encodings(ByteReader& reader, TreeBuilder& builder) {
  std::vector<std::uint32_t> columns(reader.get_length(sizeof(std::uint64_t)));
  for (std::uint32_t& column : columns) {
    column = reader.get<std::uint32_t>();
    auto values = reader.get_array<float>();
    require_sound(values.size() >= 2 && values.size() <= kMaxCount &&
                      std::ranges::all_of(values, [](float value) { return std::isfinite(value); }),
                  "an encoding is out of range");
    builder.add_encoding({column, std::move(values)});
  }
  return columns;
}

}  // namespace

void add_checked_split(TreeBuilder& builder, const ModelShape& shape, const Condition& condition,
                       float importance) {
  require_sound(condition.column < shape.columns &&
                    condition.threshold > -std::numeric_limits<double>::infinity() &&
                    importance >= 0 && std::isfinite(importance),
                "a split is out of range");
  builder.add_split(condition, importance);
}

void add_checked_leaf(TreeBuilder& builder, const ModelShape& shape,
                      std::span<const ClassWeight> outputs, const NodeStatistics& statistics) {
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    const auto [label, value] = outputs[index];
    const bool is_sound = shape.classes == 0 ? std::isfinite(value) : value > 0 && value <= 1;
    require_sound(is_sound && label < shape.outputs(), "a leaf is out of range");
    require_sound(index == 0 || outputs[index - 1].label < label, "a leaf repeats a class");
  }
  if (shape.classes == 0) {
    builder.add_estimate(outputs[0].weight, statistics);
  } else {
    builder.add_probabilities(outputs, statistics);
  }
}

void TreeMember::write(ByteWriter& writer) const {
  std::vector<std::uint32_t> words;
  std::vector<double> values;
  const bool has_classes = leaves().classes() > 0;
  for (std::uint32_t leaf = 0; leaf < leaves().size(); ++leaf) {
    leaves().emit(leaf, Signal::value, [&](std::uint32_t label, double value) {
      if (has_classes) words.push_back(label << 1U);
      if (!leaves().is_certain(leaf)) values.push_back(value);
    });
    if (has_classes) words.back() |= kEndsLeaf;
  }

  std::string bytes;
  const std::size_t splits = splits_.size();
  const auto statistics = [this](std::size_t leaf) {
    return leaf_statistics_.empty() ? NodeStatistics{} : leaf_statistics_[leaf];
  };
  append_planes<std::uint64_t>(bytes, splits, [&](auto at) { return word_of(splits_[at]); });
  append_planes<double>(bytes, splits, [&](auto at) { return splits_[at].condition.threshold; });
  append_planes<float>(bytes, splits, [&](auto at) { return importances_[at]; });
  append_planes<std::uint32_t>(bytes, words.size(), [&](auto at) { return words[at]; });
  append_planes<double>(bytes, values.size(), [&](auto at) { return values[at]; });
  append_planes<std::uint32_t>(bytes, splits + 1, [&](auto at) { return statistics(at).rows; });
  append_planes<double>(bytes, splits + 1, [&](auto at) { return statistics(at).weight; });
  append_planes<double>(bytes, splits + 1, [&](auto at) { return statistics(at).variance; });
  append_planes<std::uint32_t>(bytes, splits,
                               [&](auto at) { return splits_[at].condition.encoding; });
  for (const std::size_t count : {splits, words.size(), values.size()}) {
    writer.put(static_cast<std::uint32_t>(count));
  }
  writer.put_array(bytes);
  writer.put<std::uint64_t>(encodings_.size());
  for (const Encoding& encoding : encodings_) {
    writer.put(encoding.column);
    writer.put_array(encoding.values);
  }
  targets_.write(writer);
}

MemberPtr TreeMember::read(ByteReader& reader, const ModelShape& shape, std::uint32_t version) {
  if (version == 1) return read_version_1_tree(reader, shape);
  const std::size_t splits = reader.get<std::uint32_t>();
  const std::size_t leaf_words = reader.get<std::uint32_t>();
  const std::size_t values = reader.get<std::uint32_t>();
  const std::string planes = reader.get_text();
  // A sound tree has at least a byte for each split, word or value.
  require_sound(std::max({splits, leaf_words, values}) <= std::min(planes.size(), kMaxCount - 1),
                "a length runs past its end");

  std::string_view bytes = planes;
  const auto words = take_planes<std::uint64_t>(bytes, splits);
  const auto thresholds = take_planes<double>(bytes, splits);
  const auto importances = take_planes<float>(bytes, splits);
  LeafReader leaves(bytes, shape, splits + 1, leaf_words, values);
  const auto encodings = take_planes<std::uint32_t>(bytes, splits);

  TreeBuilder builder(shape.classes, splits);
  const std::vector<std::uint32_t> encoded_columns = read_encodings(reader, builder);
  // For each node still to come, from the last to the next: whether it is a leaf.
  std::vector<std::uint8_t> pending(1, splits == 0);
  for (std::size_t split = 0; !pending.empty();) {
    const bool next_is_leaf = pending.back() != 0;
    pending.pop_back();
    if (next_is_leaf) {
      leaves.add_next(builder);
      continue;
    }
    require_sound(split < splits, "a tree's nodes do not form a tree");
    const std::uint64_t word = words[split];
    const auto column = static_cast<std::uint32_t>(std::min<std::uint64_t>(word >> kFlagBits, ~0U));
    const std::uint32_t encoding = encodings[split];
    require_sound(encoding == 0 || (encoding <= encoded_columns.size() &&
                                    encoded_columns[encoding - 1] == column),
                  "a split has no encoding of its column");
    add_checked_split(builder, shape,
                      {thresholds[split], column, (word & kMissingGoesLeft) != 0, encoding},
                      importances[split]);
    pending.push_back((word & kRightIsLeaf) != 0);
    pending.push_back((word & kLeftIsLeaf) != 0);
    ++split;
  }
  require_sound(leaves.at_end() && bytes.empty(), "a tree goes on past its last leaf");
  LeafTargets targets = LeafTargets::read(reader, splits + 1);
  require_sound(shape.classes == 0 || !targets.kept(), "a classifier holds targets");
  builder.keep_targets(std::move(targets));
  return builder.finish();
}

}  // namespace bagblend::detail
