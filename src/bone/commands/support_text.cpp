#include "bone/commands/support_text.hpp"

#include <cmath>
#include <set>

#include "bone/setup/node_regions.hpp"
#include "job/phrase.hpp"

namespace voxphys::physics::bone {
namespace {

/// No scan has so many nodes along an axis, and a double holds every whole number up to it.
constexpr double kMaxNodeIndex = 1e15;

/// The nodes "A" or "A:B", of which either bound may be left out.
NodeInterval interval_of(const Phrase::Word& word) {
  const std::string_view value = word.value;
  const auto bound = [&](std::string_view part) -> std::optional<std::int64_t> {
    if (trimmed(part).empty() && !value.empty()) return std::nullopt;
    const double index = parse_number(part).value_or(-1);
    if (index < 0 || index > kMaxNodeIndex || index != std::floor(index)) {
      throw InputError("'{}={}' must name nodes from 0 to the last, as A or A:B", word.key, value);
    }
    return static_cast<std::int64_t>(index);
  };
  const std::size_t colon = value.find(':');
  const auto first = bound(value.substr(0, colon));
  return {first, colon == std::string_view::npos ? first : bound(value.substr(colon + 1))};
}

/// `letter` starts the keys that give values, and `unit` is that of a bare number.
std::pair<NodeRegion, AxisValues> parse_words(const Phrase& phrase, char letter, const char* unit) {
  NodeRegion region;
  AxisValues values;
  std::set<std::string> keys;
  for (const Phrase::Word& word : phrase.words()) {
    const std::string& key = word.key;
    const std::size_t axis = key.empty() ? 3 : std::string_view("xyz").find(key.back());
    if (key == "label") {
      if (word.value.empty()) throw InputError("'label=' needs a label");
      for (const std::string_view name : split(word.value, ",")) region.labels.emplace_back(name);
    } else if (axis >= 3 || (key.size() > 1 && key != std::string{letter, key.back()})) {
      throw InputError("'{0}={1}' is none of x=, y=, z=, label=, {2}x=, {2}y=, {2}z=", key,
                       word.value, letter);
    } else if (!keys.insert(key).second) {
      throw InputError("{}= is given twice. Correct it, or repeat the flag for another region",
                       key);
    } else if (key.size() == 1) {
      *std::array{&region.x, &region.y, &region.z}[axis] = interval_of(word);
    } else {
      values[axis] = parse_quantity(word.value, unit);
      if (!values[axis]) throw InputError("'{}={}' needs a number", key, word.value);
    }
  }
  return {region, values};
}

template <class Condition>
Condition parse_condition(const std::string& text, char letter, const char* unit) {
  try {
    const auto [region, values] =
        parse_words(Phrase("", text, Phrase::Values::kUpToNextKey), letter, unit);
    if (values == AxisValues{}) throw InputError("it gives none of {0}x=, {0}y=, {0}z=", letter);
    return {region, values, text};
  } catch (const InputError& error) {
    throw InputError("in '{}', {}", text, error.what());
  }
}

template <class Condition>
Option conditions_option(const char* name, std::vector<Condition>& member,
                         Condition (*parse)(const std::string&), const char* help) {
  const auto get = [&member] {
    std::vector<std::string> texts;
    texts.reserve(member.size());
    for (const Condition& each : member) texts.push_back(text_of(each));
    return OptionValue(texts);
  };
  const auto set = [&member, parse](const OptionValue& value) {
    member.clear();
    std::ranges::transform(std::get<std::vector<std::string>>(value), std::back_inserter(member),
                           parse);
  };
  return {name, "TEXT", help, Option::Kind::kTexts, get, set};
}

}  // namespace

Option support_option(std::vector<BoneSupport>& supports) {
  return conditions_option(
      "support", supports, parse_support,
      "Hold nodes, as in 'z=0 x=5:9 ux=0 uz=-0.1' or 'label=2 uz=0'. May be repeated");
}

Option load_option(std::vector<BoneLoad>& loads) {
  return conditions_option("load", loads, parse_load,
                           "Spread a force over nodes, as in 'z=40 fz=-100'");
}

}  // namespace voxphys::physics::bone

namespace voxphys {

BoneSupport parse_support(const std::string& text) {
  return physics::bone::parse_condition<BoneSupport>(text, 'u', "mm");
}

BoneLoad parse_load(const std::string& text) {
  return physics::bone::parse_condition<BoneLoad>(text, 'f', "N");
}

}  // namespace voxphys
