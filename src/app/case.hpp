// What a user asks for, on the command line or in a case file.
#pragma once

#include <map>

#include "job/job.hpp"

namespace voxphys {

struct Case {
  const Command* command = nullptr;
  /// The options that were given, by name.
  std::map<std::string, OptionValue> settings = {};
  /// The values of the command's repeatable input, if it has one. Several make a study.
  std::vector<std::string> scans = {};

  /// With the settings, and this scan. In paths that are read, {name} stands for the scan's name.
  Job job(const std::string& scan) const;
};

/// Throws an InputError, with a suggestion, if there is none of that name.
const Command& find_command(std::string_view name);

/// Null if there is none of that name.
const Option* find_option(const OptionList& options, std::string_view name);

/// A positional option must be given, unless it is a choice with a default.
bool is_required(const Option& option);

/// The input that a study repeats: a command's only positional option, if it is read. May be null.
const Option* repeatable_input(const OptionList& options);

/// Whether the value is a path to read. Some options take a number too.
bool holds_input(const Option& option, const OptionValue& value);

/// The files and folders that the options say to read.
std::vector<std::string> input_paths(const OptionList& options);

/// The last part of a path, without endings such as .nii.gz or .AIM;1.
std::string name_of(const std::string& scan);

/// Calls `change` on the text, or on each text of a list.
void change_texts(OptionValue& value, const std::function<void(std::string&)>& change);

}  // namespace voxphys
