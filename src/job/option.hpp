// Each option's name, unit, range, default and help stand once, in its job's `describe` function.
// Flags, case-file keys, the `options` of a result and the reference page all come from there.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "core/range.hpp"
#include "voxphys/run.hpp"
#include "voxphys/scan.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// The first alternative stands for "not given".
using OptionValue = std::variant<std::monostate, bool, std::int64_t, double, std::string,
                                 std::vector<double>, std::vector<std::string>>;

/// What a job does with an option's value.
enum class Role {
  kSetting,
  /// It reads the path as a scan. Python may give an array in its place.
  kScan,
  /// It reads the file.
  kInput,
  /// It reads the file, unless the value is a number.
  kNumberOrInput,
  /// It writes the file or the folder.
  kOutput,
};

/// What an option's value stands for.
struct Meaning {
  Meaning(const char* name) : placeholder(name) {}
  Meaning(std::string name, Role use, std::string symbol = {})
      : placeholder(std::move(name)), role(use), unit(std::move(symbol)) {}

  /// What help shows in the value's place, such as MPA or X,Y,Z.
  std::string placeholder;
  Role role = Role::kSetting;
  /// The unit of a bare number, such as MPa. A value that names another unit is converted to it.
  std::string unit;
};

inline Meaning quantity(std::string placeholder, std::string unit) {
  return {std::move(placeholder), Role::kSetting, std::move(unit)};
}
inline Meaning input_file(std::string placeholder = "FILE") {
  return {std::move(placeholder), Role::kInput};
}
inline Meaning output_file(std::string placeholder = "OUT") {
  return {std::move(placeholder), Role::kOutput};
}

/// A view of one member of an options struct, whose initial value is the default.
struct Option {
  /// In the order of OptionValue's alternatives.
  enum class Kind { kFlag = 1, kInteger, kNumber, kText, kNumbers, kTexts };

  /// In snake_case. The flag has hyphens.
  std::string name;
  Meaning meaning;
  std::string help;
  Kind kind;
  std::function<OptionValue()> get;
  /// Takes a value of `kind`.
  std::function<void(const OptionValue&)> set;
  /// If not empty, the only texts allowed.
  std::vector<std::string> choices = {};
  /// Given without a flag, and required.
  bool positional = false;
  /// The heading under which help lists it.
  std::string group = {};
  Range range = {};
  /// The member is a Defaulted number, so giving its default differs from leaving it out.
  bool knows_given = false;
  /// Gives an option whose role is kScan a scan that need be no file.
  std::function<void(const Scan&)> set_scan = {};

  std::string flag() const;
  bool names_input() const { return meaning.role != Role::kSetting && !names_output(); }
  bool names_output() const { return meaning.role == Role::kOutput; }
  /// The same option with a range.
  Option within(const Range& allowed) &&;
  /// Throws an InputError if the member lies outside the range.
  void check_range() const;
  /// Sets the member from a front end's value. Converts where nothing is lost (an integer to a
  /// number, one item to a list, a number to text), and otherwise throws an InputError.
  void assign(OptionValue value) const;
};

using OptionList = std::vector<Option>;

/// `T` is one of OptionValue's alternatives.
template <class T>
Option option(const char* name, T& member, const Meaning& meaning, std::string_view help);
template <class T>
Option option(const char* name, std::optional<T>& member, const Meaning& meaning,
              std::string_view help);
template <class T>
Option option(const char* name, Defaulted<T>& member, const Meaning& meaning,
              std::string_view help);

Option option(const char* name, Scan& member, std::string_view help);
Option option(const char* name, std::optional<Scan>& member, std::string_view help);

/// An option whose value is the one of `names` that `get` and `set` give the index of.
Option choice_by_index(const char* name, const std::vector<std::string>& names,
                       std::string_view help, std::function<int()> get,
                       std::function<void(int)> set);

/// `names` spell the enumerators in order.
template <class Enum>
  requires std::is_enum_v<Enum>
Option choice(const char* name, Enum& member, const std::vector<std::string>& names,
              std::string_view help) {
  return choice_by_index(
      name, names, help, [&member] { return static_cast<int>(member); },
      [&member](int index) { member = static_cast<Enum>(index); });
}

template <class Enum>
Option choice(const char* name, Defaulted<Enum>& member, const std::vector<std::string>& names,
              std::string_view help) {
  return choice_by_index(
      name, names, help, [&member] { return static_cast<int>(*member); },
      [&member](int index) { member = static_cast<Enum>(index); });
}

Option positional(Option named);

/// Puts the options that have no heading yet under this one.
OptionList grouped(const std::string& heading, OptionList options);

/// Copies that keep the present values, and so outlive the options struct. They cannot be set.
OptionList frozen(OptionList options);

OptionList operator+(OptionList first, const OptionList& second);

/// Null if there is none of that name.
const Option* find_option(const OptionList& options, std::string_view name);

/// Whether the value is a path to read. Some options take a number too.
bool holds_input(const Option& option, const OptionValue& value);

/// The files and folders that the options say to read.
std::vector<std::string> input_paths(const OptionList& options);

/// The last part of a path, without endings such as .nii.gz or .AIM;1.
std::string name_of(const std::string& scan);

/// Calls `change` on the text, or on each text of a list.
void change_texts(OptionValue& value, const std::function<void(std::string&)>& change);

/// Layers below the commands know no flags. Their messages name a setting as `voxel_size`, which
/// this spells as --voxel-size if the command has that option.
std::string with_flags(std::string_view message, const OptionList& options);

}  // namespace VOXPHYS_INTERNAL voxphys
