// Trains a random forest to tell a disc from its surroundings, and saves it.
// Usage: train MODEL_FILE
#include <bagblend/bagblend.hpp>

#include <cstdint>
#include <exception>
#include <iostream>
#include <vector>

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: train MODEL_FILE\n";
    return 2;
  }

  std::vector<float> points;
  std::vector<std::int32_t> labels;
  for (int x = -20; x <= 20; ++x) {
    for (int y = -20; y <= 20; ++y) {
      points.insert(points.end(), {static_cast<float>(x), static_cast<float>(y)});
      labels.push_back(x * x + y * y <= 225 ? 0 : 1);
    }
  }
  const bagblend::Dataset data{.features = bagblend::row_major(points.data(), labels.size(), 2),
                               .labels = labels,
                               .schema = {.labels = {"inside", "outside"}}};

  const auto report = [](std::size_t done) { std::cout << done << " members trained\n"; };
  const auto bag = bagblend::fit_bag(data, bagblend::Tree{.max_features = "sqrt"},
                                     {.members = 50, .seed = 7}, {.on_progress = report});
  bagblend::save(bag, argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
