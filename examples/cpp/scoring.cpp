#include "scoring.hpp"

#include <bagblend/bagblend.hpp>

std::vector<double> score(const std::string& model_file, const std::vector<double>& row) {
  const bagblend::Bag bag = bagblend::load(model_file);
  const auto probabilities =
      bag.predict_probabilities(bagblend::row_major(row.data(), 1, row.size()));
  return {probabilities.row(0), probabilities.row(0) + bag.classes()};
}
