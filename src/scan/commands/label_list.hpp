// Labels as a user gives them: by number, or by the name that a file has for one.
#pragma once

#include <initializer_list>

#include "job/option.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

class LabelList {
 public:
  LabelList() = default;
  LabelList(const std::vector<double>& numbers);
  LabelList(std::initializer_list<double> numbers) : LabelList(std::vector(numbers)) {}
  explicit LabelList(std::vector<std::string> texts) : texts_(std::move(texts)) {}

  bool empty() const { return texts_.empty(); }
  std::size_t size() const { return texts_.size(); }
  const std::vector<std::string>& texts() const { return texts_; }

  /// The distinct numbers, in rising order. A name that the file does not have, in any letter case,
  /// or a number that is not whole is an InputError about `flag`.
  std::vector<double> numbers_in(const VolumeInfo& file, std::string_view flag) const;

 private:
  std::vector<std::string> texts_;
};

/// An option that takes numbers and names. Results show numbers as numbers.
Option labels_option(const char* name, LabelList& member, std::string_view help);

}  // namespace voxphys
