// Prints a checksum of every scenario's model and predictions, for comparing builds and CPUs.
// Given a folder, writes small payloads there instead, as seeds for the fuzzer.
#include <filesystem>
#include <fstream>
#include <iostream>

#include "exercise.hpp"
#include "scenarios.hpp"

int main(int argc, char** argv) {
  std::cerr << bagblend::build_info().compiler << ", " << bagblend::build_info().instruction_set
            << '\n';
  for (const auto& scenario : testing::scenarios()) {
    if (argc > 1) {
      std::ofstream(std::filesystem::path(argv[1]) / scenario.name, std::ios::binary)
          << testing::payload_of(scenario.fit(scenario.sample(30), {}, 3));
      continue;
    }
    for (const std::size_t rows : {50, 6000}) {
      const auto sample = scenario.sample(rows);
      const auto bag = scenario.fit(sample);
      const auto data = sample.data(scenario.floats);
      std::cout << scenario.name << ' ' << rows << ' ' << testing::digest(bag, data.features) << ' '
                << testing::diagnostics_digest(bag, data) << '\n';
    }
  }
}
