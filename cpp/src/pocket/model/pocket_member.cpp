#include "pocket/model/pocket_member.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "bagblend/dataset.hpp"

namespace bagblend::detail {

PocketMember::PocketMember(const ModelShape& shape, std::shared_ptr<const Axes> axes,
                           Buffer<double> planes)
    : Member(Leaves(shape.classes)),
      shape_(shape),
      axes_(std::move(axes)),
      planes_(std::move(planes)) {}

MemberPtr PocketMember::read(ByteReader& reader, const ModelShape& shape) {
  require_sound(shape.classes > 0, "a pocket has no classes");
  const auto list = reader.get_array<Axis>();
  const auto constant = reader.get<double>();
  const auto weights = reader.get_array<double>();

  require_sound(!list.empty() && list.size() <= kMaxColumns &&
                    std::ranges::is_sorted(list, {}, &Axis::column) &&
                    list.back().column < shape.columns,
                "a pocket's columns are out of range");
  const auto is_sound = [](const Axis& axis) {
    return std::isfinite(axis.unit) && std::isfinite(axis.center) && std::isfinite(axis.scale) &&
           axis.scale > 0;
  };
  const auto is_in_range = [](double weight) { return std::abs(weight) <= kLargestWeight; };
  require_sound(std::ranges::all_of(list, is_sound) && constant >= 0 && is_in_range(constant) &&
                    std::ranges::all_of(weights, is_in_range),
                "a pocket holds an impossible number");
  auto axes = std::make_shared<const Axes>(list, constant);
  const std::size_t count = planes_for(shape.classes);
  require_sound(weights.size() == count * axes->width(), "a pocket's planes have the wrong size");
  require_sound(shape.classes > 1 || std::ranges::all_of(weights, std::logical_not{}),
                "a pocket predicts a class that does not exist");

  Buffer<double> planes(count * axes->stride(), 0);
  for (std::size_t plane = 0; plane < count; ++plane) {
    std::copy_n(&weights[plane * axes->width()], axes->width(), &planes[plane * axes->stride()]);
  }
  return std::make_shared<PocketMember>(shape, std::move(axes), std::move(planes));
}

void PocketMember::write(ByteWriter& writer) const {
  const PlaneList list = planes();
  std::vector<double> weights;
  for (std::size_t plane = 0; plane < list.count; ++plane) {
    weights.insert(weights.end(), list[plane], list[plane] + axes_->width());
  }
  writer.put_array(axes_->list());
  writer.put(axes_->constant());
  writer.put_array(weights);
}

void PocketMember::spread_planes(const Axes& axes, Buffer<double>& out) const {
  const PlaneList own = planes();
  const std::size_t size = axes_->size();
  const double share = axes.constant() == 0 ? 0 : axes_->constant() / axes.constant();
  out.assign(own.count * axes.stride(), 0);
  for (std::size_t plane = 0; plane < own.count; ++plane) {
    double* spread = &out[plane * axes.stride()];
    for (std::size_t index = 0, at = 0; index < size; ++index) {
      while (axes.columns[at] != axes_->columns[index]) ++at;
      spread[at] += own[plane][index];
    }
    spread[axes.size()] = own[plane][size] * share;
  }
}

void PocketMember::route(const Features& features, std::span<const std::uint32_t> rows,
                         std::uint32_t* leaves) const {
  Buffer<double> point(axes_->stride());
  BAGBLEND_KERNEL(classify_rows)(*this, features, rows, leaves, point.data());
}

MemberPtr PocketMember::restricted_to(std::span<const std::uint32_t> columns) const {
  std::vector<Axis> list = axes_->list();
  require(std::ranges::equal(list, columns, {}, &Axis::column),
          "a pocket needs the very columns that it was trained on.");
  for (std::size_t index = 0; index < list.size(); ++index) list[index].column = index;
  return std::make_shared<PocketMember>(ModelShape{columns.size(), shape_.classes},
                                        std::make_shared<const Axes>(list, axes_->constant()),
                                        planes_);
}

}  // namespace bagblend::detail
