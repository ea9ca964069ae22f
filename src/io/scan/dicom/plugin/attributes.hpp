// The values of DICOM attributes, wherever a file keeps them.
#pragma once

#include <gdcmDataSet.h>
#include <gdcmSequenceOfItems.h>

#include <algorithm>

#include "core/text.hpp"
#include "io/file/bytes.hpp"

namespace voxphys {

using DicomSequence = gdcm::SmartPointer<gdcm::SequenceOfItems>;

/// The attributes of a file, of one of its frames, or of an item in a sequence.
class DicomAttributes {
 public:
  explicit DicomAttributes(const gdcm::DataSet& data) : data_(&data) {}

  /// These attributes, behind those in one item of an enhanced file's functional groups.
  DicomAttributes with_groups(const DicomSequence& items, std::size_t item) const {
    DicomAttributes all = *this;
    if (!items || items->GetNumberOfItems() <= item) return all;
    for (const gdcm::DataElement& element : items->GetItem(item + 1).GetNestedDataSet().GetDES()) {
      if (element.GetTag().IsPrivate() || element.IsEmpty()) continue;
      const DicomSequence group = element.GetValueAsSQ();
      if (!group || group->GetNumberOfItems() == 0) continue;
      all.groups_.emplace(all.groups_.begin(), element.GetTag(), group);
    }
    return all;
  }

  bool has(const gdcm::Tag& tag) const { return find(tag) != nullptr; }

  /// Null if it is absent or has no item.
  DicomSequence sequence(const gdcm::Tag& tag) const {
    for (const auto& [name, group] : groups_) {
      if (name == tag) return group;
    }
    const gdcm::DataElement* element = find(tag);
    const DicomSequence items = element != nullptr ? element->GetValueAsSQ() : DicomSequence();
    return items && items->GetNumberOfItems() > 0 ? items : DicomSequence();
  }

  std::string_view text(const gdcm::Tag& tag) const { return trimmed(bytes(tag)); }

  /// Whether one of the attribute's values is the word, which is given in lower case.
  bool holds(const gdcm::Tag& tag, std::string_view word) const {
    const std::vector<std::string_view> values = split(text(tag), "\\");
    return std::any_of(values.begin(), values.end(),
                       [&](std::string_view value) { return lower_case(value) == word; });
  }

  /// Decimal strings, whose point some writers make a comma. None unless there are `count`.
  std::vector<double> numbers(const gdcm::Tag& tag, std::size_t count) const {
    std::string values(text(tag));
    if (values.empty()) return {};
    std::replace(values.begin(), values.end(), ',', '.');
    std::vector<double> found;
    for (const std::string_view value : split(values, "\\")) {
      const auto number = parse_number(value);
      if (!number) return {};
      found.push_back(*number);
    }
    return found.size() == count ? found : std::vector<double>();
  }

  std::optional<double> number(const gdcm::Tag& tag) const {
    const std::vector<double> found = numbers(tag, 1);
    return found.empty() ? std::nullopt : std::optional(found[0]);
  }

  int whole_number(const gdcm::Tag& tag, int if_absent = 0) const {
    return static_cast<int>(
        std::clamp<double>(number(tag).value_or(if_absent), INT32_MIN, INT32_MAX));
  }

  /// A binary number, which GDCM has put into the machine's byte order.
  template <class T>
  std::optional<T> binary(const gdcm::Tag& tag) const {
    const std::string_view value = bytes(tag);
    return value.size() >= sizeof(T) ? std::optional(load_at<T>(value, 0)) : std::nullopt;
  }

  /// A number whose representation no standard fixes. It is text unless the file says otherwise.
  std::optional<double> private_number(const gdcm::Tag& tag) const {
    const gdcm::DataElement* element = find(tag);
    if (element == nullptr) return std::nullopt;
    const gdcm::VR::VRType type = element->GetVR();
    if (type == gdcm::VR::FD) return binary<double>(tag);
    if (type == gdcm::VR::FL) return binary<float>(tag);
    if (type == gdcm::VR::SL || type == gdcm::VR::UL) return binary<std::int32_t>(tag);
    if (type == gdcm::VR::SS || type == gdcm::VR::US) return binary<std::uint16_t>(tag);
    return number(tag);
  }

 private:
  static const gdcm::DataElement* find_in(const gdcm::DataSet& data, const gdcm::Tag& tag) {
    const auto found = data.GetDES().find(gdcm::DataElement(tag));
    return found == data.GetDES().end() || found->IsEmpty() ? nullptr : &*found;
  }

  const gdcm::DataElement* find(const gdcm::Tag& tag) const {
    for (const auto& [name, group] : groups_) {
      if (const auto* found = find_in(group->GetItem(1).GetNestedDataSet(), tag)) return found;
    }
    return find_in(*data_, tag);
  }

  std::string_view bytes(const gdcm::Tag& tag) const {
    const gdcm::DataElement* element = find(tag);
    const gdcm::ByteValue* value = element != nullptr ? element->GetByteValue() : nullptr;
    if (value == nullptr) return {};
    return {value->GetPointer(), value->GetLength()};
  }

  const gdcm::DataSet* data_;
  std::vector<std::pair<gdcm::Tag, DicomSequence>> groups_;
};

}  // namespace voxphys
