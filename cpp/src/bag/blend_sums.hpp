// Running sums of members' outputs, by row. Native members bring them as leaves, and other
// libraries' members as blocks of numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "bag/blend_formula.hpp"

namespace bagblend::detail {

// Each row must get its members in order, and from one thread at a time. Results are (rows, width).
class BlendSums {
 public:
  // `width` is the number of classes if `classify`, and otherwise of regression outputs.
  BlendSums(const Blend& blend, std::size_t members, std::size_t rows, std::size_t width,
            bool classify);

  [[nodiscard]] std::size_t rows() const { return weights_.size(); }

  // For deviations(), before any member is added. Without a signal, the first member sets one per
  // output.
  void keep_squares(std::optional<Signal> square = std::nullopt);

  // Each adds one member to the listed rows, or to all rows if none is listed.
  void add_leaves(std::size_t member, const Leaves& leaves, std::span<const std::uint32_t> reached,
                  std::span<const std::uint32_t> rows);
  void add_outputs(std::size_t member, MatrixView<double> outputs,
                   std::span<const std::uint32_t> rows);

  // The blend, once every row has every member.
  [[nodiscard]] Matrix<double> scores() const;
  [[nodiscard]] Matrix<double> probabilities() const;
  // Each row's average over the members that it has, or NaN if it has none.
  [[nodiscard]] Matrix<double> means() const;
  // Their sample standard deviation, under a plain average.
  [[nodiscard]] Matrix<double> deviations() const;

 private:
  template <class Add>
  void add_rows(std::size_t member, std::size_t count, std::span<const std::uint32_t> rows,
                const Add& add);

  BlendFormula formula_;
  std::size_t members_;
  std::size_t width_;
  std::vector<double> sums_;
  std::vector<double> weights_;
  // Empty unless they are kept.
  std::vector<double> squares_;
  std::vector<Signal> square_signals_;
};

}  // namespace bagblend::detail
