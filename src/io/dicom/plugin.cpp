#include "io/dicom/plugin.hpp"

#include <gdcmAttribute.h>
#include <gdcmImageReader.h>
#include <gdcmSequenceOfItems.h>

#include "core/text.hpp"
#include "io/file.hpp"
#include "io/header.hpp"

namespace voxphys {
namespace {

using gdcm::Tag;

void require(bool holds) {
  if (!holds) throw std::runtime_error("corrupt");
}

/// The attributes of one frame. An enhanced file keeps them in its functional groups.
class Attributes {
 public:
  Attributes(const gdcm::DataSet& data, std::size_t frame) : data_(data) {
    add_groups({0x5200, 0x9230}, frame);
    add_groups({0x5200, 0x9229}, 0);
  }

  std::string text(const Tag& tag) const {
    for (const auto& group : groups_) {
      const gdcm::DataSet& nested = group->GetItem(1).GetNestedDataSet();
      if (nested.FindDataElement(tag)) return text_in(nested, tag);
    }
    return data_.FindDataElement(tag) ? text_in(data_, tag) : "";
  }

  /// None, or `count`.
  std::vector<double> numbers(const Tag& tag, std::size_t count) const {
    const std::string value = text(tag);
    std::vector<double> found;
    for (const auto part : split(value, "\\")) found.push_back(parse_number(part).value());
    require(found.empty() || found.size() == count);
    return found;
  }

  double number(const Tag& tag, double if_absent) const {
    const std::vector<double> found = numbers(tag, 1);
    return found.empty() ? if_absent : found[0];
  }

  int whole_number(const Tag& tag, int if_absent) const {
    return static_cast<int>(std::clamp<double>(number(tag, if_absent), INT32_MIN, INT32_MAX));
  }

  /// Of group 0028, which describes the pixels.
  template <std::uint16_t kElement>
  int unsigned_short(std::uint16_t if_absent = 0) const {
    gdcm::Attribute<0x0028, kElement> attribute{if_absent};
    attribute.SetFromDataSet(data_);
    return attribute.GetValue();
  }

  /// A value of the pixels' own type. Empty if it is absent.
  std::optional<double> pixel_value(const Tag& tag, bool is_signed) const {
    const gdcm::ByteValue* value =
        data_.FindDataElement(tag) ? data_.GetDataElement(tag).GetByteValue() : nullptr;
    if (value == nullptr || value->GetLength() != 2) return std::nullopt;
    const auto word = load_at<std::uint16_t>({value->GetPointer(), 2}, 0);
    return is_signed ? static_cast<std::int16_t>(word) : word;
  }

  DicomFrame frame() const {
    const std::vector<double> position = numbers({0x0020, 0x0032}, 3);
    return {position.empty() ? std::nullopt : std::optional(triple(position)),
            {number({0x0028, 0x1053}, 1), number({0x0028, 0x1052}, 0)}};
  }

 private:
  static std::string text_in(const gdcm::DataSet& data, const Tag& tag) {
    const gdcm::ByteValue* value = data.GetDataElement(tag).GetByteValue();
    return value == nullptr ? "" : std::string(trimmed({value->GetPointer(), value->GetLength()}));
  }

  void add_groups(const Tag& tag, std::size_t item) {
    if (!data_.FindDataElement(tag)) return;
    const auto items = data_.GetDataElement(tag).GetValueAsSQ();
    if (!items || items->GetNumberOfItems() <= item) return;
    for (const gdcm::DataElement& element : items->GetItem(item + 1).GetNestedDataSet().GetDES()) {
      if (element.GetTag().IsPrivate()) continue;
      const auto group = element.GetValueAsSQ();
      if (group && group->GetNumberOfItems() > 0) groups_.push_back(group);
    }
  }

  const gdcm::DataSet& data_;
  std::vector<gdcm::SmartPointer<gdcm::SequenceOfItems>> groups_;
};

/// Stops at the first byte of the pixels.
void read_up_to_pixels(gdcm::Reader& reader, const Path& path) {
  const Tag pixels(0x7fe0, 0x0010);
  reader.SetFileName(path.c_str());
  require(reader.ReadUpToTag(pixels, {pixels}));
}

/// Its class counts too, so that a slice which ends before its size does not pass for a report.
bool is_image(const gdcm::File& file, const Attributes& attributes) {
  std::string uid = attributes.text({0x0008, 0x0016});
  if (uid.empty()) uid = Attributes(file.GetHeader(), 0).text({0x0002, 0x0002});
  const gdcm::MediaStorage kind = gdcm::MediaStorage::GetMSType(uid.c_str());
  return attributes.unsigned_short<0x0010>() > 0 || uid.empty() ||
         (!kind.IsUndefined() && gdcm::MediaStorage::IsImage(kind));
}

DicomHeader header_of(const Attributes& attributes) {
  DicomHeader header;
  header.image = true;
  header.series = std::hash<std::string>{}(attributes.text({0x0020, 0x000e}));
  header.series_number = attributes.whole_number({0x0020, 0x0011}, 0);
  header.instance_number = attributes.whole_number({0x0020, 0x0013}, 0);
  header.shape = {attributes.unsigned_short<0x0011>(), attributes.unsigned_short<0x0010>(),
                  attributes.whole_number({0x0028, 0x0008}, 1)};
  header.samples = attributes.unsigned_short<0x0002>(1);
  header.bits_allocated = attributes.unsigned_short<0x0100>();
  header.bits_stored = attributes.unsigned_short<0x0101>(header.bits_allocated);
  header.is_signed = attributes.unsigned_short<0x0103>() == 1;
  const std::string unit = attributes.text({0x0028, 0x1054});
  header.hounsfield = unit == "HU" || (unit.empty() && attributes.text({0x0008, 0x0060}) == "CT");
  if (const auto spacing = attributes.numbers({0x0028, 0x0030}, 2); !spacing.empty()) {
    header.pixel_height = spacing[0];
    header.pixel_width = spacing[1];
  }
  header.thickness = attributes.number({0x0018, 0x0050}, 0);
  header.slice_step = std::abs(attributes.number({0x0018, 0x0088}, 0));
  if (const auto cosines = attributes.numbers({0x0020, 0x0037}, 6); !cosines.empty()) {
    header.axes = {triple(cosines), triple(cosines, 3)};
    header.oriented = true;
  }
  if (const auto value = attributes.pixel_value({0x0028, 0x0120}, header.is_signed)) {
    const double limit =
        attributes.pixel_value({0x0028, 0x0121}, header.is_signed).value_or(*value);
    header.padding = {std::min(*value, limit), std::max(*value, limit)};
  }
  header.first_frame = attributes.frame();
  return header;
}

/// GDCM would fill in what a truncated file lacks.
void locate_pixels(const gdcm::Reader& reader, const Path& path, DicomHeader& header) {
  using Syntax = gdcm::TransferSyntax;
  const Syntax& syntax = reader.GetFile().GetHeader().GetDataSetTransferSyntax();
  const auto [columns, rows, frames] = header.shape;
  const double bytes = header.bits_allocated / 8.0 * columns * rows * frames;
  InputFile file(path);
  constexpr double kBestRatio = 32768;
  require(bytes > 0 && bytes <= kBestRatio * file.capacity() && frames <= file.capacity());
  if (syntax.IsEncoded()) return;
  const auto offset = static_cast<std::int64_t>(reader.GetStreamCurrentPosition());
  if (syntax.IsEncapsulated()) {
    const std::int64_t tail = std::min<std::int64_t>(file.capacity() - offset, 4096);
    const std::string_view delimiter("\xfe\xff\xdd\xe0\0\0\0\0", 8);
    return require(file.block(file.capacity() - tail, tail).find(delimiter) != std::string::npos);
  }
  file.require(offset, static_cast<std::int64_t>(bytes));
  // Writers disagree on the order of the words in a big-endian pixel of 32 bits.
  require(syntax != Syntax::ExplicitVRBigEndian || header.bits_allocated <= 16);
  if (syntax != Syntax::ImplicitVRLittleEndian && syntax != Syntax::ExplicitVRLittleEndian) return;
  const auto length = load_at<std::uint32_t>(file.block(offset - 4, 4), 0);
  require(length >= bytes && length != UINT32_MAX);
  header.plain_offset = offset;
}

}  // namespace
}  // namespace voxphys

using namespace voxphys;

void voxphys_dicom_header(const Path& path, std::span<std::byte> result) {
  gdcm::Reader reader;
  read_up_to_pixels(reader, path);
  const Attributes attributes(reader.GetFile().GetDataSet(), 0);
  DicomHeader header;
  if (is_image(reader.GetFile(), attributes)) {
    header = header_of(attributes);
    locate_pixels(reader, path, header);
  }
  std::memcpy(result.data(), &header, sizeof(header));
}

void voxphys_dicom_frames(const Path& path, std::span<std::byte> result) {
  gdcm::Reader reader;
  read_up_to_pixels(reader, path);
  for (std::size_t i = 0; i < result.size() / sizeof(DicomFrame); ++i) {
    const DicomFrame frame = Attributes(reader.GetFile().GetDataSet(), i).frame();
    std::memcpy(&result[i * sizeof(frame)], &frame, sizeof(frame));
  }
}

void voxphys_dicom_pixels(const Path& path, std::span<std::byte> result) {
  gdcm::ImageReader reader;
  reader.SetFileName(path.c_str());
  require(reader.Read() && reader.GetImage().GetBufferLength() == result.size() &&
          reader.GetImage().GetBuffer(reinterpret_cast<char*>(result.data())));
}
