// Carries the commands whose results are still built as JSON.
#pragma once

#include "job/job_run.hpp"
#include "job/result_json.hpp"

namespace voxphys {

class Page;

void add_facts(Json& json, const Facts& facts);

inline void add_changes(Facts& facts, const std::string& place, const OptionList& before,
                        const OptionList& after) {
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (before[i].get() != after[i].get()) facts.push_back({place + after[i].name, after[i].get()});
  }
}

std::string value_text(const Json& value, int digits = 5);
std::string quantity_text(std::string_view key, const Json& value);
Page start_report(std::string_view title, std::string_view subtitle, const Json& result,
                  const std::vector<std::string>& main_keys, JobRun& run);
void write_report(Page& page, const Json& result, JobRun& run);

}  // namespace voxphys
