// The plain form of a fitted pocket.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "bag/member.hpp"
#include "pocket/model/axes.hpp"
#include "runtime/dispatch.hpp"

namespace bagblend::detail {

constexpr std::size_t planes_for(std::size_t classes) { return classes <= 2 ? 1 : classes; }

struct PlaneList {
  const double* values;
  std::size_t count;
  std::size_t stride;

  const double* operator[](std::size_t plane) const { return values + plane * stride; }
};

class PocketMember final : public Member {
 public:
  // `planes` holds planes_for(shape.classes) planes, axes->stride() apart.
  PocketMember(const ModelShape& shape, std::shared_ptr<const Axes> axes, Buffer<double> planes);
  static MemberPtr read(ByteReader& reader, const ModelShape& shape);

  [[nodiscard]] const ModelShape& shape() const { return shape_; }
  [[nodiscard]] const Axes& axes() const { return *axes_; }
  [[nodiscard]] PlaneList planes() const {
    return {planes_.data(), planes_for(shape_.classes), axes_->stride()};
  }
  // Writes a dense copy of the planes over `axes`, which include the member's own.
  void spread_planes(const Axes& axes, Buffer<double>& out) const;

  void route(const Features& features, std::span<const std::uint32_t> rows,
             std::uint32_t* leaves) const override;
  [[nodiscard]] MemberPtr restricted_to(std::span<const std::uint32_t> columns) const override;
  void write(ByteWriter& writer) const override;

 private:
  ModelShape shape_;
  std::shared_ptr<const Axes> axes_;
  Buffer<double> planes_;
};

inline const PocketMember& pocket_of(const Member* member) {
  return static_cast<const PocketMember&>(*member);
}

BAGBLEND_DECLARE_KERNELS(
    // `point` is room for one point.
    void classify_rows(const PocketMember& member, const Features& features,
                       std::span<const std::uint32_t> rows, std::uint32_t* labels, double* point);
    // Writes (rows, planes) scores.
    void score_rows(const PocketMember& member, const Features& features, double* scores);)

}  // namespace bagblend::detail
