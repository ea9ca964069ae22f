// Each option's name, unit, range, default and help stand once, in its job's `describe` function.
// Flags, case-file keys, the `options` of a result and the reference page all come from there.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

namespace voxphys {

/// The first alternative stands for "not given".
using OptionValue = std::variant<std::monostate, bool, std::int64_t, double, std::string,
                                 std::vector<double>, std::vector<std::string>>;

/// A member of an options struct that has a default, and knows whether a value was given instead.
/// Assigning to it counts as giving it, even if the value equals the default.
template <class T>
class Defaulted {
 public:
  Defaulted(T value) : value_(std::move(value)) {}

  static Defaulted by_default(T value) {
    Defaulted member(std::move(value));
    member.given_ = false;
    return member;
  }

  operator const T&() const { return value_; }
  const T& operator*() const { return value_; }
  bool given() const { return given_; }

 private:
  T value_;
  bool given_ = true;
};

/// Declares a default, as in `Defaulted<double> strain = by_default(0.01);`.
template <class T>
Defaulted<T> by_default(T value) {
  return Defaulted<T>::by_default(std::move(value));
}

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
inline Meaning scan_file() {
  return {"SCAN", Role::kScan};
}
inline Meaning input_file(std::string placeholder = "FILE") {
  return {std::move(placeholder), Role::kInput};
}
inline Meaning output_file(std::string placeholder = "OUT") {
  return {std::move(placeholder), Role::kOutput};
}

/// The values that a number, or each number of a list, may have.
struct Range {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool excludes_low = false;
  bool excludes_high = false;
  /// A sentence for the message, which says what the user probably meant.
  const char* hint = "";
};

constexpr Range kPositive{.low = 0, .excludes_low = true};
constexpr Range kNotNegative{.low = 0};
constexpr Range kFraction{.low = 0, .high = 1, .excludes_low = true, .excludes_high = true};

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

}  // namespace voxphys
