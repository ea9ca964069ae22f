#include "io/scan/raw/text_voxels.hpp"

#include <cmath>
#include <limits>

#include "core/text.hpp"
#include "image/slabs.hpp"
#include "io/file/text_lines.hpp"
#include "io/scan/header.hpp"

namespace voxphys {
namespace {

constexpr std::int64_t kBufferBytes = 1 << 14;
/// VTK's own limit for a line is 256.
constexpr std::size_t kLongestText = 1 << 12;

bool separates(char letter) {
  return letter == ' ' || letter == ',' || (letter >= '\t' && letter <= '\r');
}

class TextSource final : public DescribedSource {
 public:
  TextSource(std::unique_ptr<ByteSource> bytes, VolumeInfo info, std::int64_t offset, double scale)
      : DescribedSource(std::move(info)),
        bytes_(std::move(bytes)),
        words_(*bytes_),
        slice_starts_{offset},
        scale_(scale) {}

  void read(std::int64_t z, std::span<std::byte> slab) override {
    const std::size_t bytes = info_.slice_bytes();
    while (std::ssize(slice_starts_) <= z) {
      read_slice(std::ssize(slice_starts_) - 1, slab.first(bytes));
    }
    for (std::int64_t i = 0; i < slices_in(slab); ++i) {
      read_slice(z + i, slab.subspan(i * bytes, bytes));
    }
  }

 private:
  void read_slice(std::int64_t z, std::span<std::byte> slice) {
    words_.seek(slice_starts_[z]);
    visit_type(info_.type, [&]<class T>(T /*voxel*/) {
      for (T& voxel : writable_voxels_of<T>(slice)) {
        voxel = static_cast<T>(next_number(std::is_integral_v<T>, std::numeric_limits<T>::lowest(),
                                           std::numeric_limits<T>::max()));
      }
    });
    if (z + 1 == std::ssize(slice_starts_)) slice_starts_.push_back(words_.offset());
  }

  double next_number(bool whole, double lowest, double highest) {
    std::string_view word = words_.word();
    if (word.empty()) refuse(bytes_->path(), "is truncated: it ends before its last voxel");
    // In XML the closing tag may follow the last number at once.
    word = word.substr(0, word.find('<', 1));
    std::string_view rest = word;
    double number = 0;
    const bool is_number = consume_number(rest, number) && rest.empty();
    if (scale_ != 1) number = std::round(scale_ * number);
    const bool in_range = number >= lowest && number <= highest;
    const bool fits =
        whole ? in_range && number == std::floor(number) : in_range || !std::isfinite(number);
    if (!is_number || !fits) {
      refuse(bytes_->path(), "is truncated or corrupt: {} stands for a voxel of type {}",
             excerpt(word), type_name(info_.type));
    }
    return number;
  }

  std::unique_ptr<ByteSource> bytes_;
  WordReader words_;
  /// For the slices that have been reached so far.
  std::vector<std::int64_t> slice_starts_;
  double scale_;
};

}  // namespace

bool WordReader::has_letter() {
  if (at_ < buffer_.size()) return true;
  start_ = offset();
  at_ = 0;
  buffer_.clear();
  if (start_ >= bytes_.capacity()) return false;
  buffer_.resize(std::min(kBufferBytes, bytes_.capacity() - start_));
  bytes_.read(start_, std::as_writable_bytes(std::span(buffer_)));
  return true;
}

std::string_view WordReader::word() {
  word_.clear();
  while (has_letter() && separates(buffer_[at_])) ++at_;
  while (word_.size() < kLongestText && has_letter() && !separates(buffer_[at_])) {
    word_ += buffer_[at_++];
  }
  return word_;
}

std::string WordReader::line() {
  std::string text;
  while (text.size() < kLongestText && has_letter()) {
    const char letter = buffer_[at_++];
    if (letter == '\n') break;
    if (letter != '\r') text += letter;
  }
  return text;
}

void WordReader::seek(std::int64_t offset) {
  if (offset == this->offset()) return;
  start_ = offset;
  at_ = 0;
  buffer_.clear();
}

std::unique_ptr<VolumeSource> open_text_voxels(std::unique_ptr<ByteSource> bytes, VolumeInfo info,
                                               std::int64_t offset, double scale) {
  volume_bytes(bytes->path(), info);
  // Each number but the last takes a digit and a separator at least.
  if (offset < 0 || 2 * info.geometry.voxels() - 1 > bytes->capacity() - offset) {
    refuse(bytes->path(),
           "is truncated or corrupt: it is too short for the {} voxels of its header",
           info.geometry.voxels());
  }
  return std::make_unique<TextSource>(std::move(bytes), std::move(info), offset, scale);
}

}  // namespace voxphys
