#include "job/option.hpp"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <cmath>
#include <filesystem>

#include "core/text.hpp"
#include "core/units.hpp"
#include "voxphys/error.hpp"

// GCC takes the visibility of a template from the block that defines it.
namespace VOXPHYS_INTERNAL voxphys {
namespace {

using Kind = Option::Kind;

OptionValue widen(OptionValue value, Kind kind) {
  if (const auto* whole = std::get_if<std::int64_t>(&value); whole && kind != Kind::kInteger) {
    value = static_cast<double>(*whole);
  }
  if (const auto* number = std::get_if<double>(&value)) {
    if (kind == Kind::kNumbers) return std::vector{*number};
    if (kind == Kind::kText) return fmt::format("{}", *number);
  }
  if (kind == Kind::kTexts && std::holds_alternative<double>(value)) {
    value = std::vector{std::get<double>(value)};
  }
  if (const auto* list = std::get_if<std::vector<double>>(&value); list && kind == Kind::kTexts) {
    std::vector<std::string> texts;
    for (const double number : *list) texts.push_back(fmt::format("{}", number));
    return texts;
  }
  if (const auto* text = std::get_if<std::string>(&value); text && kind == Kind::kTexts) {
    return std::vector{*text};
  }
  return value;
}

double quantity_of(const Option& option, const std::string& text) {
  try {
    if (const auto number = parse_quantity(text, option.meaning.unit)) return *number;
  } catch (const InputError& error) {
    throw InputError("{} {:.40}: {}", option.flag(), text, error.what());
  }
  throw InputError("{} must be a number, with or without a unit, not '{:.40}'", option.flag(),
                   text);
}

/// Turns texts such as "8.748GPa" into numbers in the option's unit.
OptionValue apply_units(const Option& option, OptionValue value) {
  const auto* text = std::get_if<std::string>(&value);
  if (text != nullptr && option.kind == Kind::kNumber) return quantity_of(option, *text);
  if (text != nullptr && option.meaning.role == Role::kNumberOrInput) {
    const QuantityText parts = split_quantity(*text);
    if (parse_number(parts.number) && is_unit(parts.unit)) return quantity_of(option, *text);
  }
  if (option.kind != Kind::kNumbers) return value;
  if (text != nullptr) {
    const std::vector<std::string_view> items = split(*text, ",");
    if (items.empty()) return quantity_of(option, *text);
    value = std::vector<std::string>(items.begin(), items.end());
  }
  const auto* texts = std::get_if<std::vector<std::string>>(&value);
  if (texts == nullptr) return value;
  std::vector<double> numbers;
  for (const std::string& item : *texts) numbers.push_back(quantity_of(option, item));
  if (lacks_some_units(*texts)) {
    throw InputError("{}: give a unit to each of its numbers, or to none", option.flag());
  }
  return numbers;
}

/// Calls `check` on the value, or on each item, if it is of type T.
template <class T, class Check>
void for_each_item(OptionValue& value, const Check& check) {
  if (auto* one = std::get_if<T>(&value)) check(*one);
  if (auto* many = std::get_if<std::vector<T>>(&value)) {
    std::for_each(many->begin(), many->end(), check);
  }
}

/// What follows "must" in the message for a number outside the range.
std::string wording_of(const Range& range) {
  if (std::isinf(range.low)) {
    return fmt::format("be {} {}", range.excludes_high ? "below" : "at most", range.high);
  }
  if (!std::isinf(range.high)) return fmt::format("lie between {} and {}", range.low, range.high);
  if (range.low == 0) return range.excludes_low ? "be positive" : "not be negative";
  return fmt::format("be {} {}", range.excludes_low ? "above" : "at least", range.low);
}

template <class T, class Member>
Option view_of(const char* name, Member& member, const Meaning& meaning, std::string_view help,
               std::function<OptionValue()> get) {
  return {name,
          meaning,
          std::string(help),
          static_cast<Kind>(OptionValue(T{}).index()),
          std::move(get),
          [&member](const OptionValue& value) { member = std::get<T>(value); }};
}

}  // namespace

std::string Option::flag() const {
  std::string text = "--" + name;
  std::replace(text.begin(), text.end(), '_', '-');
  return text;
}

Option Option::within(const Range& allowed) && {
  range = allowed;
  return std::move(*this);
}

void Option::check_range() const {
  const auto check = [&](double number) {
    const bool above_low = range.excludes_low ? number > range.low : number >= range.low;
    const bool below_high = range.excludes_high ? number < range.high : number <= range.high;
    if (above_low && below_high) return;
    throw InputError("{} must {}, not {}{}{}", flag(), wording_of(range), number,
                     *range.hint == 0 ? "" : ". ", range.hint);
  };
  OptionValue value = get();
  for_each_item<double>(value, check);
  if (const auto* whole = std::get_if<std::int64_t>(&value)) check(static_cast<double>(*whole));
}

template <class T>
Option option(const char* name, T& member, const Meaning& meaning, std::string_view help) {
  return view_of<T>(name, member, meaning, help, [&member] { return OptionValue(member); });
}

template <class T>
Option option(const char* name, std::optional<T>& member, const Meaning& meaning,
              std::string_view help) {
  return view_of<T>(name, member, meaning, help,
                    [&member] { return member ? OptionValue(*member) : OptionValue(); });
}

template <class T>
Option option(const char* name, Defaulted<T>& member, const Meaning& meaning,
              std::string_view help) {
  Option made = view_of<T>(name, member, meaning, help, [&member] { return OptionValue(*member); });
  made.knows_given = true;
  return made;
}

// The templates are compiled once, here, and not in each command.
template Option option(const char*, bool&, const Meaning&, std::string_view);
template Option option(const char*, std::int64_t&, const Meaning&, std::string_view);
template Option option(const char*, double&, const Meaning&, std::string_view);
template Option option(const char*, std::string&, const Meaning&, std::string_view);
template Option option(const char*, std::vector<double>&, const Meaning&, std::string_view);
template Option option(const char*, std::vector<std::string>&, const Meaning&, std::string_view);
template Option option(const char*, std::optional<std::int64_t>&, const Meaning&, std::string_view);
template Option option(const char*, std::optional<double>&, const Meaning&, std::string_view);
template Option option(const char*, std::optional<std::string>&, const Meaning&, std::string_view);
template Option option(const char*, Defaulted<std::int64_t>&, const Meaning&, std::string_view);
template Option option(const char*, Defaulted<double>&, const Meaning&, std::string_view);

Option option(const char* name, Scan& member, std::string_view help) {
  Option made = view_of<std::string>(name, member, {"SCAN", Role::kScan}, help,
                                     [&member] { return OptionValue(member.name()); });
  made.set_scan = [&member](const Scan& scan) { member = scan; };
  return made;
}

Option option(const char* name, std::optional<Scan>& member, std::string_view help) {
  Option made = view_of<std::string>(name, member, {"SCAN", Role::kScan}, help, [&member] {
    return member ? OptionValue(member->name()) : OptionValue();
  });
  made.set_scan = [&member](const Scan& scan) { member = scan; };
  return made;
}

Option choice_by_index(const char* name, const std::vector<std::string>& names,
                       std::string_view help, std::function<int()> get,
                       std::function<void(int)> set) {
  return {name,
          "",
          std::string(help),
          Kind::kText,
          [get = std::move(get), names] { return OptionValue(names[get()]); },
          [set = std::move(set), names](const OptionValue& value) {
            const auto found = std::ranges::find(names, std::get<std::string>(value));
            set(static_cast<int>(found - names.begin()));
          },
          names};
}

Option positional(Option named) {
  named.positional = true;
  return named;
}

OptionList operator+(OptionList first, const OptionList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

OptionList grouped(const std::string& heading, OptionList options) {
  for (Option& each : options) {
    if (each.group.empty()) each.group = heading;
  }
  return options;
}

OptionList frozen(OptionList options) {
  for (Option& each : options) {
    each.get = [value = each.get()] { return value; };
    each.set = nullptr;
    each.set_scan = nullptr;
  }
  return options;
}

void Option::assign(OptionValue value) const {
  if (!meaning.unit.empty()) value = apply_units(*this, std::move(value));
  value = widen(std::move(value), kind);
  if (value.index() != static_cast<std::size_t>(kind)) {
    constexpr std::array kWanted{"true or false", "a whole number",    "a number",
                                 "a text",        "a list of numbers", "a list of texts"};
    throw InputError("{} must be {}", flag(), kWanted[static_cast<std::size_t>(kind) - 1]);
  }
  for_each_item<double>(value, [&](double number) {
    if (!std::isfinite(number)) throw InputError("{} must be finite, not {}", flag(), number);
  });
  for_each_item<std::string>(value, [&](std::string& text) {
    if (choices.empty()) return;
    const auto found = std::ranges::find(choices, lower_case(text), lower_case);
    if (found == choices.end()) {
      throw InputError("{} must be one of {}, not '{}'", flag(), fmt::join(choices, ", "), text);
    }
    text = *found;
  });
  set(value);
}

const Option* find_option(const OptionList& options, std::string_view name) {
  const auto found = std::ranges::find(options, name, &Option::name);
  return found == options.end() ? nullptr : &*found;
}

bool holds_input(const Option& option, const OptionValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  const bool is_number =
      text != nullptr && option.meaning.role == Role::kNumberOrInput && parse_number(*text);
  return option.names_input() && !is_number;
}

std::vector<std::string> input_paths(const OptionList& options) {
  std::vector<std::string> paths;
  for (const Option& option : options) {
    OptionValue value = option.get();
    if (holds_input(option, value)) change_texts(value, [&](auto& path) { paths.push_back(path); });
  }
  return paths;
}

std::string name_of(const std::string& scan) {
  // A Scan that is no plain file has a name in angle brackets, whose dots start no ending.
  if (scan.ends_with('>')) return std::filesystem::path(scan).filename();
  std::error_code ignored;
  std::filesystem::path path = std::filesystem::absolute(scan, ignored).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  if (std::filesystem::is_directory(path, ignored)) return path.filename();
  if (lower_case(path.extension().string()) == ".gz") path.replace_extension();
  return path.stem();
}

void change_texts(OptionValue& value, const std::function<void(std::string&)>& change) {
  if (auto* text = std::get_if<std::string>(&value)) change(*text);
  if (auto* texts = std::get_if<std::vector<std::string>>(&value)) {
    std::ranges::for_each(*texts, change);
  }
}

std::string with_flags(std::string_view message, const OptionList& options) {
  std::string text(message);
  for (const Option& each : options) {
    const std::string named = "`" + each.name + "`";
    for (std::size_t at = 0; !each.positional && (at = text.find(named, at)) != text.npos;) {
      text.replace(at, named.size(), each.flag());
    }
  }
  return text;
}

}  // namespace VOXPHYS_INTERNAL voxphys
