#include "app/case.hpp"

#include <filesystem>

#include "core/suggestion.hpp"
#include "core/text.hpp"

namespace voxphys {
namespace {

/// A file may spell 1.0 as 1.
bool is_same_number(const OptionValue& given, const OptionValue& initial) {
  const auto* whole = std::get_if<std::int64_t>(&given);
  return given == initial || (whole != nullptr && OptionValue(1.0 * *whole) == initial);
}

}  // namespace

Job Case::job(const std::string& scan) const {
  static constexpr std::string_view kPlaceholder = "{name}";
  Job job = command->new_job();
  const Option* repeated = repeatable_input(job.options);
  const auto fill_in = [&](std::string& path) {
    const std::string name = name_of(scan);
    for (std::size_t at = 0; (at = path.find(kPlaceholder, at)) != std::string::npos;
         at += name.size()) {
      path.replace(at, kPlaceholder.size(), name);
    }
  };
  // A result and a report list every default, also those that do not apply to their run.
  const bool is_record =
      std::ranges::all_of(job.options,
                          [&](const Option& option) {
                            return !option.knows_given || settings.contains(option.name);
                          }) &&
      settings.contains("device");
  for (const Option& option : job.options) {
    if (&option == repeated) {
      option.assign(scan);
    } else if (const auto given = settings.find(option.name); given != settings.end()) {
      OptionValue value = given->second;
      if (repeated != nullptr && option.names_input()) change_texts(value, fill_in);
      if (is_record && option.knows_given && is_same_number(value, option.get())) continue;
      option.assign(std::move(value));
    }
  }
  return job;
}

const Command& find_command(std::string_view name) {
  std::vector<std::string> names{"run"};
  for (const Command& command : commands()) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  const std::string hint = suggestion(name, names);
  throw InputError("there is no command '{}'.{}", name,
                   hint.empty() ? " voxphys --help lists them." : hint);
}

const Option* find_option(const OptionList& options, std::string_view name) {
  const auto found = std::ranges::find(options, name, &Option::name);
  return found == options.end() ? nullptr : &*found;
}

bool is_required(const Option& option) {
  return option.positional && (option.choices.empty() || option.get() == OptionValue());
}

const Option* repeatable_input(const OptionList& options) {
  if (std::ranges::count_if(options, &Option::positional) != 1) return nullptr;
  const Option& only = *std::ranges::find_if(options, &Option::positional);
  return only.names_input() && only.kind == Option::Kind::kText ? &only : nullptr;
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

}  // namespace voxphys
