// A sampling plan as bytes.
#include "storage/fields.hpp"
#include "storage/payload.hpp"

namespace bagblend::detail {

void write_plan(ByteWriter& writer, const SamplingPlan& plan) {
  const Population population = plan.population();
  const Sampling& sampling = plan.sampling();
  write_fields(writer, plan.seed(), population.rows, population.columns);
  writer.put_array(population.weights);
  writer.put_array(population.strata);
  writer.put_array(population.groups);
  writer.put(sampling.scheme);
  writer.put(sampling.with_replacement);
  writer.put(sampling.columns_with_replacement);
  write_fields(writer, sampling.size, sampling.fraction, sampling.columns, sampling.block_length);
}

SamplingPlan read_plan(ByteReader& reader) {
  const auto seed = reader.get<std::uint64_t>();
  const auto rows = reader.get<std::uint64_t>();
  const auto columns = reader.get<std::uint64_t>();
  const auto weights = reader.get_array<double>();
  const auto strata = reader.get_array<std::int32_t>();
  const auto groups = reader.get_array<std::int32_t>();
  Sampling sampling;
  sampling.scheme = reader.get_choice(Scheme::blocks);
  sampling.with_replacement = reader.get_choice(true);
  sampling.columns_with_replacement = reader.get_choice(true);
  read_fields(reader, sampling.size, sampling.fraction, sampling.columns, sampling.block_length);
  return {{rows, columns, weights, strata, groups}, sampling, seed};
}

}  // namespace bagblend::detail
