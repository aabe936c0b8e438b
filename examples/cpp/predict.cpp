// Prints the class probabilities of one row.
// Usage: predict MODEL_FILE VALUE...
#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include "scoring.hpp"

int main(int argc, char** argv) try {
  if (argc < 3) {
    std::cerr << "usage: predict MODEL_FILE VALUE...\n";
    return 2;
  }
  std::vector<double> row;
  for (int index = 2; index < argc; ++index) row.push_back(std::stod(argv[index]));
  std::cout.precision(17);
  for (const double probability : score(argv[1], row)) std::cout << probability << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
