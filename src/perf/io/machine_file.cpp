#include "perf/io/machine_file.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "core/suggestion.hpp"
#include "core/text.hpp"
#include "io/file/file.hpp"
#include "io/table/toml_text.hpp"
#include "perf/prediction.hpp"

namespace voxphys::perf {
namespace {

constexpr std::int64_t kFormatVersion = 1;
constexpr std::int64_t kMaxBytes = 1 << 20;

struct ShareTable {
  std::string_view name;
  Shares Machine::* member;
  std::string_view meaning;
};

constexpr std::array<ShareTable, 2> kTables{{
    {"share_of_peak", &Machine::share_of_peak, "while its data lie in cache"},
    {"share_of_bandwidth", &Machine::share_of_bandwidth, "of the bandwidth"},
}};

double number_of(std::string_view key, const toml::node& node) {
  if (!node.is_number()) throw InputError("{} must be a number, without quotes or a unit", key);
  return node.value_or(0.0);
}

/// Calls `read(key, node)` with each key in lower case and with underscores. A refusal gets the
/// line.
template <class Read>
void read_entries(const Path& path, const toml::table& table, const Read& read) {
  std::set<std::string> seen;
  for (const auto& [spelling, node] : table) {
    std::string key = lower_case(spelling.str());
    std::ranges::replace(key, '-', '_');
    try {
      if (!seen.insert(key).second) throw InputError("{} is given twice", key);
      read(key, node);
    } catch (const InputError& error) {
      throw InputError("{}, line {}: {}", path.string(), node.source().begin.line, error.what());
    }
  }
}

void read_share(Machine& machine, const ShareTable& table, const std::string& key,
                const toml::node& node) {
  std::vector<std::string> known;
  for (const std::string_view kernel : kKernelNames) {
    for (const Precision precision : {Precision::kSingle, Precision::kDouble}) {
      known.push_back(share_key(kernel_named(kernel), precision));
    }
  }
  if (std::ranges::count(known, key) == 0) {
    throw InputError("[{}] has no key '{}'; a machine's other keys stand above it.{}", table.name,
                     key, suggestion(key, known));
  }
  const double share = number_of(key, node);
  if (!(share >= 1e-6 && share <= 100)) throw InputError("{} must lie between 1e-6 and 100", key);
  (machine.*table.member)[key] = share;
}

void read_number(Machine& machine, const std::string& name, const toml::node& node) {
  const MachineKey& key = machine_key(name);
  if (key.alternative != nullptr && machine.*key.alternative > 0) {
    const auto other = std::ranges::find(machine_keys(), key.alternative, &MachineKey::member);
    throw InputError("give {} or {}, not both", key.name, other->name);
  }
  set_number(machine, key, number_of(key.name, node));
}

}  // namespace

Machine read_machine(const Path& path) {
  InputFile file(path);
  if (file.capacity() > kMaxBytes) refuse(path, "is over 1 MB, and so is no machine file");
  const std::string text = file.head(kMaxBytes);
  const toml::table table = parse_toml(path, text);
  // A later version may have keys that this one lacks, so the version comes first.
  read_entries(path, table, [](const std::string& key, const toml::node& node) {
    if (key != "format_version" || node.value_exact<std::int64_t>() == kFormatVersion) return;
    throw InputError("this voxphys reads only format_version {}", kFormatVersion);
  });
  Machine machine{.name = path.stem()};
  std::map<const ShareTable*, const toml::table*> shares;
  read_entries(path, table, [&](const std::string& key, const toml::node& node) {
    const auto* found = std::ranges::find(kTables, key, &ShareTable::name);
    if (key == "name") {
      if (!node.is_string()) throw InputError("name must be a text");
      machine.name = node.value_or("");
    } else if (found != kTables.end()) {
      if (!node.is_table()) throw InputError("{0} must be a table, [{0}]", key);
      shares[found] = node.as_table();
    } else if (key != "format_version") {
      read_number(machine, key, node);
    }
  });
  for (const auto& each : shares) {
    read_entries(path, *each.second, [&](const std::string& key, const toml::node& node) {
      read_share(machine, *each.first, key, node);
    });
  }
  try {
    require_complete(machine);
  } catch (const InputError& error) {
    const auto line = std::ranges::count(text, '\n') + (text.ends_with('\n') ? 0 : 1);
    throw InputError("{}, line {}: the file ends, and {}", path.string(), line, error.what());
  }
  return machine;
}

std::string machine_text(const Machine& machine) {
  std::ostringstream name;
  name << toml::toml_formatter(toml::value<std::string>(machine.name),
                               toml::format_flags::allow_unicode_strings);
  std::string text = fmt::format("format_version = {}\nname = {}\n", kFormatVersion, name.str());
  for (const MachineKey& key : machine_keys()) {
    if (machine.*key.member == 0) continue;
    text += fmt::format("{:<32} # {}\n", fmt::format("{} = {:.7g}", key.name, machine.*key.member),
                        key.meaning);
  }
  for (const auto& [table, member, meaning] : kTables) {
    if ((machine.*member).empty()) continue;
    text += fmt::format("\n# What each kernel reaches {}.\n[{}]\n", meaning, table);
    for (const auto& [key, share] : machine.*member) {
      text += fmt::format("{} = {:.7g}\n", key, share);
    }
  }
  return text;
}

}  // namespace voxphys::perf
