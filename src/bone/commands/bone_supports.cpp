#include "bone/commands/bone_supports.hpp"

#include <cmath>
#include <set>

#include "core/text.hpp"
#include "core/units.hpp"
#include "image/label_sets.hpp"

namespace voxphys {
namespace {

constexpr std::string_view kSeparators = " \t\r\n,;";
constexpr std::string_view kAxes = "xyz";

/// The first letter of the keys that give values, and the unit of a bare number.
struct Wording {
  char letter;
  const char* unit;
};
constexpr Wording kDisplacements{'u', "mm"};
constexpr Wording kForces{'f', "N"};

struct Word {
  /// In lower case.
  std::string key;
  std::string_view value;
};

/// A value runs up to the next key, so it may hold a list or a unit, and spaces do not matter.
std::vector<Word> words_of(std::string_view text) {
  std::vector<Word> words;
  for (std::size_t sign = text.rfind('='); sign != std::string_view::npos; sign = text.rfind('=')) {
    const std::string_view before = trimmed(text.substr(0, sign));
    const std::size_t key = before.find_last_of(kSeparators) + 1;
    const std::string_view after = text.substr(sign + 1);
    words.push_back({lower_case(before.substr(key)),
                     trimmed(after.substr(0, after.find_last_not_of(kSeparators) + 1))});
    text = before.substr(0, key);
  }
  if (!split(text, kSeparators).empty()) {
    throw InputError("'{}' is not of the form KEY=VALUE", trimmed(text));
  }
  std::ranges::reverse(words);
  return words;
}

/// The first and the last node of "A:B" or "A". A bound that is left out is the scan's.
std::pair<std::int64_t, std::int64_t> nodes_of(const Word& word, std::int64_t last_node) {
  const auto bound = [&](std::string_view part, std::int64_t if_empty) {
    if (trimmed(part).empty() && !word.value.empty()) return if_empty;
    const double index = parse_number(part).value_or(-1);
    if (index < 0 || index > last_node || index != std::floor(index)) {
      throw InputError("'{}={}' must name nodes from 0 to {}, as A or A:B", word.key, word.value,
                       last_node);
    }
    return static_cast<std::int64_t>(index);
  };
  const std::size_t colon = word.value.find(':');
  const std::int64_t low = bound(word.value.substr(0, colon), 0);
  const std::int64_t high =
      colon == std::string_view::npos ? low : bound(word.value.substr(colon + 1), last_node);
  if (low > high) throw InputError("'{}={}' must give the lower node first", word.key, word.value);
  return {low, high};
}

double label_of(std::string_view name, const VolumeInfo& regions) {
  if (const auto number = parse_number(name)) return *number;
  for (const auto& [known, label] : regions.label_names) {
    if (lower_case(known) == lower_case(name)) return label;
  }
  throw InputError("'{}' is neither a number nor the name of a label", name);
}

/// The voxels that have any of the labels.
Mask region_of(const std::vector<std::string_view>& names, const ScanModel& scan,
               Monitor& monitor) {
  if (!scan.regions) throw InputError("label= needs --regions, or a scan with several labels");
  std::vector<double> labels(names.size());
  std::ranges::transform(names, labels.begin(), [&](std::string_view name) {
    return label_of(name, scan.regions->info());
  });
  Mask region = voxels_with(*scan.regions, labels, monitor);
  const std::vector<double> found = labels_within(*scan.regions, region, "the regions", monitor);
  for (const double label : labels) {
    if (!std::ranges::binary_search(found, label))
      throw InputError("no voxel has the label {}", label);
  }
  return region;
}

struct Request {
  NodeRange range;
  std::vector<std::string_view> labels = {};
  std::array<std::optional<double>, 3> values = {};
};

Request request_of(std::string_view text, const Wording& wording, const Index3& shape) {
  Request request{{{}, shape}};
  std::set<std::string> keys;
  for (const Word& word : words_of(text)) {
    const std::string& key = word.key;
    const std::size_t axis = key.empty() ? std::string_view::npos : kAxes.find(key.back());
    if (key == "label") {
      if (word.value.empty()) throw InputError("'label=' needs a label");
      std::ranges::copy(split(word.value, ","), std::back_inserter(request.labels));
    } else if (axis >= 3 || (key.size() > 1 && key != std::string{wording.letter, key.back()})) {
      throw InputError("'{0}={1}' is none of x=, y=, z=, label=, {2}x=, {2}y=, {2}z=", key,
                       word.value, wording.letter);
    } else if (!keys.insert(key).second) {
      throw InputError("{}= is given twice. Correct it, or repeat the flag for another region",
                       key);
    } else if (key.size() == 1) {
      std::tie(request.range.low[axis], request.range.high[axis]) = nodes_of(word, shape[axis]);
    } else {
      request.values[axis] = parse_quantity(word.value, wording.unit);
      if (!request.values[axis]) throw InputError("'{}={}' needs a number", key, word.value);
    }
  }
  if (request.values == decltype(request.values){}) {
    throw InputError("it gives none of {0}x=, {0}y=, {0}z=", wording.letter);
  }
  return request;
}

Support read(const std::string& text, const Wording& wording, const ScanModel& scan,
             Monitor& monitor) {
  try {
    const Model& model = scan.model;
    const auto [range, labels, values] = request_of(text, wording, model.bone.shape());
    const Mask labelled = labels.empty() ? Mask() : region_of(labels, scan, monitor);
    const Mask* region = labels.empty() ? nullptr : &labelled;
    const auto nodes = std::make_shared<const NodeSet>(
        wording.letter == kForces.letter
            ? NodeSet::loaded(model.bone, range, region, model.voxel_size)
            : NodeSet::held(model.bone, range, region));
    if (nodes->empty()) throw InputError("the region touches no bone");
    return {text, nodes, values};
  } catch (const InputError& error) {
    throw InputError("in '{}', {}", text, error.what());
  }
}

}  // namespace

Support read_support(const std::string& text, const ScanModel& scan, Monitor& monitor) {
  return read(text, kDisplacements, scan, monitor);
}

Support read_load(const std::string& text, const ScanModel& scan, Monitor& monitor) {
  return read(text, kForces, scan, monitor);
}

}  // namespace voxphys
