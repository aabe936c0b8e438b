// Prints the fewest seconds that a saved classifier takes to predict one row.
// Usage: one_row MODEL_FILE VALUE...
#include <algorithm>
#include <bagblend/bagblend.hpp>
#include <chrono>
#include <exception>
#include <iostream>
#include <string>
#include <vector>

int main(int argc, char** argv) try {
  if (argc < 3) {
    std::cerr << "usage: one_row MODEL_FILE VALUE...\n";
    return 2;
  }
  const bagblend::Bag bag = bagblend::load(argv[1]);
  std::vector<float> values;
  for (int index = 2; index < argc; ++index) values.push_back(std::stof(argv[index]));
  const auto row = bagblend::row_major(values.data(), 1, values.size());

  using Clock = std::chrono::steady_clock;
  auto best = Clock::duration::max();
  for (int call = 0; call < 2000; ++call) {
    const auto start = Clock::now();
    static_cast<void>(bag.predict_classes(row));
    best = std::min(best, Clock::now() - start);
  }
  std::cout << std::chrono::duration<double>(best).count() << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
