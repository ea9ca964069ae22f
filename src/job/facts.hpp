// What a result says of how its model was made.
#pragma once

#include "job/job.hpp"

namespace voxphys {

struct Fact {
  /// Where it stands in the result, as a JSON pointer such as /material/poisson.
  std::string place;
  OptionValue value;
};

using Facts = std::vector<Fact>;

void add_facts(Json& json, const Facts& facts);

/// Adds the options whose values differ between two lists of the same options, under `place`.
inline void add_changes(Facts& facts, const std::string& place, const OptionList& before,
                        const OptionList& after) {
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (before[i].get() != after[i].get()) facts.push_back({place + after[i].name, after[i].get()});
  }
}

}  // namespace voxphys
