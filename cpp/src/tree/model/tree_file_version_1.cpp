// Reads a tree from a version 1 file, which links its nodes explicitly and has no node statistics.
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tree/model/tree_file.hpp"

namespace bagblend::detail {
namespace {

constexpr std::uint32_t kTopBit = 1U << 31U;

struct SplitRecord {
  double threshold;
  // The top bit is set if NaN goes left.
  std::uint32_t column;
  float importance;
  // The index of a split, or the top bit and the code of a leaf, as Leaves defines it.
  std::uint32_t left;
  std::uint32_t right;
};

struct EntryRecord {
  double value;
  std::uint32_t label;
  std::uint32_t is_last;
};

// Hands out each record once, which rules out cycles.
template <class Record>
class Records {
 public:
  explicit Records(ByteReader& reader)
      : records_(reader.get_array<Record>()), is_taken_(records_.size()) {}

  [[nodiscard]] std::size_t size() const { return records_.size(); }
  [[nodiscard]] bool all_taken() const { return taken_ == size(); }
  const Record& take(std::size_t index) {
    require_sound(index < size() && !is_taken_[index], "a tree's links do not form a tree");
    is_taken_[index] = true;
    ++taken_;
    return records_[index];
  }

 private:
  std::vector<Record> records_;
  std::vector<bool> is_taken_;
  std::size_t taken_ = 0;
};

}  // namespace

MemberPtr read_version_1_tree(ByteReader& reader, const ModelShape& shape) {
  std::vector<std::uint32_t> pending{reader.get<std::uint32_t>()};
  Records<SplitRecord> splits(reader);
  Records<EntryRecord> entries(reader);
  TreeBuilder builder(shape.classes, splits.size());
  std::vector<ClassWeight> outputs;
  while (!pending.empty()) {
    const std::uint32_t link = pending.back();
    const std::uint32_t code = link & ~kTopBit;
    pending.pop_back();
    if (link < kTopBit) {
      const SplitRecord& split = splits.take(link);
      add_checked_split(builder, shape,
                        {split.threshold, split.column & ~kTopBit, split.column >= kTopBit},
                        split.importance);
      pending.push_back(split.right);
      pending.push_back(split.left);
    } else if (code < shape.classes) {
      builder.add_class(code, {});
    } else {
      outputs.clear();
      for (bool is_last = false; !is_last;) {
        const EntryRecord& entry = entries.take(code - shape.classes + outputs.size());
        outputs.push_back({entry.label, entry.value});
        is_last = entry.is_last != 0;
      }
      add_checked_leaf(builder, shape, outputs, {});
    }
  }
  require_sound(splits.all_taken() && entries.all_taken(), "a tree's links do not form a tree");
  return builder.finish();
}

}  // namespace bagblend::detail
