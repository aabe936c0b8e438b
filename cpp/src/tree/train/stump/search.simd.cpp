#include "tree/train/stump/search.hpp"

#include <algorithm>
#include <bit>
#include <type_traits>
#include <vector>

#include "runtime/simd.hpp"
#include "tree/train/stump/column_sums.simd.hpp"
#include "tree/train/stump/screens.simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

// In rows × classes.
constexpr std::size_t kWorkPerCheckpoint = 4096;

// The gap nearest the middle of (first, last), or `first` if there is none.
std::uint32_t middle_gap(const BlockedColumn& column, std::uint32_t first, std::uint32_t last) {
  for (std::uint32_t low = (first + last) / 2, high = low + 1; low > first || high < last;
       --low, ++high) {
    if (low > first && column.is_gap(low)) return low;
    if (high < last && column.is_gap(high)) return high;
  }
  return first;
}

template <class Screen>
class Search final : public BatchSearch {
  using ClassSums = typename Screen::ClassSums;

 public:
  explicit Search(const SearchProblem& problem)
      : problem_(problem),
        classes_(problem.classes),
        screen_(problem),
        sums_(problem),
        totals_(classes_),
        missing_(classes_),
        left_(classes_) {}

  void run(const LaneCounts& counts, std::span<const LaneSet> users,
           PerLane<LaneState>& lanes) override {
    counts_ = &counts;
    lanes_ = &lanes;
    std::vector<std::uint32_t> order(problem_.columns.best_first());
    std::erase_if(order, [&](std::uint32_t column) { return users[column] == 0; });
    LaneSet shortlisting = 0;
    for (std::size_t lane = 0; lane < kMemberLanes; ++lane)
      shortlisting |= lanes[lane].shortlist ? only(lane) : 0;
    LaneSet impure = 0;
    for (const std::uint32_t index : order) {
      index_ = index;
      column_ = &problem_.columns[index];
      points_ = sums_.sum_blocks(counts, *column_);
      if (index == order.front()) impure = start(point_at(column_->blocks() + 1));
      const LaneSet searching = users[index] & impure;
      set_cutoffs(searching & shortlisting);
      search_column(searching);
      add_to_shortlists(searching & shortlisting);
    }
  }

 private:
  // Returns the lanes that have more than one class.
  LaneSet start(const ClassSums* totals) {
    std::copy_n(totals, classes_, totals_.begin());
    LaneSet impure = 0;
    for (std::size_t lane = 0; lane < kMemberLanes; ++lane) {
      LaneState& state = (*lanes_)[lane];
      state.best = {};
      state.totals.resize(classes_);
      size_[lane] = read(totals, lane, state.totals);
      if (*std::max_element(state.totals.begin(), state.totals.end()) < size_[lane]) {
        impure |= only(lane);
      }
    }
    screen_.start(totals_.data(), *lanes_);
    return std::is_same_v<ClassSums, TargetSums> ? ~LaneSet{0} : impure;
  }

  // A lane with a shortlist searches each column afresh, from a stand-in for a best split at
  // position 0.
  void set_cutoffs(LaneSet lanes) {
    for (; lanes != 0; lanes &= lanes - 1) {
      const std::size_t lane = std::countr_zero(lanes);
      LaneState& state = (*lanes_)[lane];
      if (!state.shortlist || state.shortlist->empty()) continue;
      state.best = {state.shortlist->cutoff(), index_};
      screen_.raise_cutoff(lane, state);
    }
  }

  void add_to_shortlists(LaneSet lanes) {
    for (; lanes != 0; lanes &= lanes - 1) {
      LaneState& state = (*lanes_)[std::countr_zero(lanes)];
      if (state.shortlist && state.best.position != 0)
        state.shortlist->add(state.best, state.unsplit_score);
    }
  }

  // Copies out a lane's counts and returns their sum.
  std::uint32_t read(const ClassSums* point, std::size_t lane, std::span<double> counts) const {
    std::uint32_t size = 0;
    for (std::size_t label = 0; label < classes_; ++label) {
      counts[label] = point[label].count[lane];
      size += point[label].count[lane];
    }
    return size;
  }

  [[nodiscard]] ClassSums* point_at(std::size_t block) const { return points_ + block * classes_; }

  void search_column(LaneSet lanes) {
    const std::size_t blocks = column_->blocks();
    if (blocks == 0) return;
    missing_left_ = false;
    with_missing_ = 0;
    if (column_->present() < column_->sorted.size()) {
      for (std::size_t lane = 0; lane < kMemberLanes; ++lane) {
        missing_size_[lane] = size_[lane] - read(point_at(blocks), lane, left_);
        if (missing_size_[lane] != 0) with_missing_ |= only(lane);
      }
      offer(point_at(blocks), column_->present(), lanes & with_missing_);
    }
    search_gaps(lanes);
    if ((lanes & with_missing_) == 0) return;

    missing_left_ = true;
    for (std::size_t label = 0; label < classes_; ++label) {
      missing_[label] = totals_[label];
      missing_[label].subtract(point_at(blocks)[label]);
      for (std::size_t block = 0; block <= blocks; ++block) {
        point_at(block)[label].add(missing_[label]);
      }
    }
    search_gaps(lanes & with_missing_);
  }

  // Block boundaries go first: they are cheap, and raise the cutoffs before any block is opened.
  void search_gaps(LaneSet lanes) {
    open_blocks_.clear();
    search_boundaries(0, column_->blocks(), lanes);
    for (const auto [block, open] : open_blocks_) {
      const std::uint32_t first = column_->starts[block];
      const std::uint32_t last = column_->starts[block + 1];
      if (last - first > problem_.columns.longest_mixed_block()) continue;
      search_rows(first, last, point_at(block), point_at(block + 1), open, 0);
    }
  }

  // Searches the block boundaries strictly between two others.
  void search_boundaries(std::size_t first, std::size_t last, LaneSet lanes) {
    if (last == first + 1) {
      open_blocks_.push_back({first, lanes});
      return;
    }
    const std::vector<std::uint32_t>& starts = column_->starts;
    lanes = screen<false>(point_at(first), point_at(last), starts[first] + 1, lanes);
    if (lanes == 0) return;
    const std::size_t middle = (first + last) / 2;
    offer(point_at(middle), starts[middle], lanes);
    search_boundaries(first, middle, lanes);
    search_boundaries(middle, last, lanes);
  }

  // Searches the gaps strictly between two positions of one block.
  void search_rows(std::uint32_t first, std::uint32_t last, const ClassSums* from,
                   const ClassSums* to, LaneSet lanes, std::size_t depth) {
    if (last == first + 1) return;
    lanes = screen<false>(from, to, first + 1, lanes);
    if (lanes == 0) return;
    const std::uint32_t middle = middle_gap(*column_, first, last);
    if (middle == first) return;
    if ((last - first) * classes_ > kWorkPerCheckpoint) problem_.job.checkpoint();
    if (depth == midpoints_.size()) midpoints_.emplace_back(classes_);
    ClassSums* point = midpoints_[depth].data();
    std::copy_n(from, classes_, point);
    sums_.advance(*counts_, *column_, first, middle, point);
    offer(point, middle, lanes);
    search_rows(first, middle, from, point, lanes, depth + 1);
    search_rows(middle, last, point, to, lanes, depth + 1);
  }

  // The lanes whose best may be beaten between two points, at `position` or later.
  template <bool Single>
  LaneSet screen(const ClassSums* from, const ClassSums* to, std::uint32_t position,
                 LaneSet lanes) {
    constexpr LaneSet kVector = only(kLanes<double>) - 1;
    LaneSet open = 0;
    for (std::size_t lane = 0; lane < kMemberLanes; lane += kLanes<double>) {
      if ((lanes >> lane & kVector) != 0) {
        open |= screen_.template passes<Single>(from, to, lane) << lane;
      }
    }
    open &= lanes;
    if constexpr (std::is_same_v<Screen, ErrorScreen>) {
      for (LaneSet rest = open; rest != 0; rest &= rest - 1) {
        const std::size_t lane = std::countr_zero(rest);
        const LaneState& state = (*lanes_)[lane];
        const Candidate best_case{screen_.bounds[lane], index_, position, missing_left_};
        if (!best_case.beats(state.best, state.seed)) open &= ~only(lane);
      }
    }
    return open;
  }

  // Scores one split exactly in the lanes where it may be the best.
  void offer(const ClassSums* point, std::uint32_t position, LaneSet lanes) {
    for (lanes = screen<true>(point, point, position, lanes); lanes != 0; lanes &= lanes - 1) {
      const std::size_t lane = std::countr_zero(lanes);
      const std::uint32_t left = read(point, lane, left_);
      if (left == (missing_left_ ? missing_size_[lane] : 0) || left == size_[lane]) continue;
      LaneState& state = (*lanes_)[lane];
      const Candidate candidate{screen_.score(point, lane, left_, state), index_, position,
                                missing_left_};
      if (!candidate.beats(state.best, state.seed)) continue;
      state.best = candidate;
      state.saw_missing = (with_missing_ & only(lane)) != 0;
      state.left.swap(left_);
      left_.resize(classes_);
      screen_.raise_cutoff(lane, state);
    }
  }

  const SearchProblem& problem_;
  std::size_t classes_;
  Screen screen_;
  ColumnSums<ClassSums> sums_;

  // Of the samples.
  const LaneCounts* counts_ = nullptr;
  PerLane<LaneState>* lanes_ = nullptr;
  Buffer<ClassSums> totals_;
  PerLane<std::uint32_t> size_{};

  // Of the column being searched.
  std::uint32_t index_ = 0;
  const BlockedColumn* column_ = nullptr;
  ClassSums* points_ = nullptr;
  Buffer<ClassSums> missing_;
  PerLane<std::uint32_t> missing_size_{};
  LaneSet with_missing_ = 0;
  bool missing_left_ = false;

  struct OpenBlock {
    std::size_t block;
    LaneSet lanes;
  };
  std::vector<OpenBlock> open_blocks_;
  // A point for each depth of search_rows.
  std::vector<Buffer<ClassSums>> midpoints_;
  std::vector<double> left_;
};

template <class Screen>
std::unique_ptr<BatchSearch> search_with(const SearchProblem& problem) {
  return std::unique_ptr<BatchSearch>(new Search<Screen>(problem));
}

}  // namespace

std::unique_ptr<BatchSearch> make_batch_search(const SearchProblem& problem) {
  switch (problem.criterion) {
    case Criterion::squared_error:
      return search_with<SquaredErrorScreen>(problem);
    case Criterion::entropy:
      return search_with<EntropyScreen>(problem);
    case Criterion::error:
      return search_with<ErrorScreen>(problem);
    default:
      return search_with<GiniScreen>(problem);
  }
}

BAGBLEND_SIMD_END
