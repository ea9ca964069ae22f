#include "io/scan/vtk/vtk_binary.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "io/file/gzip.hpp"

namespace voxphys {
namespace {

constexpr std::uint8_t kNoDigit = 64;
constexpr auto kBase64Digits = [] {
  constexpr std::string_view kAlphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<std::uint8_t, 256> digits{};
  digits.fill(kNoDigit);
  for (std::size_t i = 0; i < kAlphabet.size(); ++i) digits[kAlphabet[i]] = i;
  digits['='] = 0;
  return digits;
}();

class ArrayBytes final : public ByteSource {
 public:
  ArrayBytes(std::unique_ptr<InputFile> file, const VtkBinary& form)
      : file_(std::move(file)), form_(form) {
    file_->require(form_.offset, 0);
    if (form_.zlib) {
      read_table();
      return;
    }
    size_ = numbers(0, 1)[0];
    skipped_ = form_.width;
    // Some writers encode the length on its own, which then ends in padding.
    if (form_.base64 && file_->block(form_.offset, encoded(skipped_)).ends_with('=')) {
      pass_over(std::exchange(skipped_, 0));
    }
    file_->require(form_.offset, encoded(skipped_ + size_));
  }

  const Path& path() const override { return file_->path(); }
  std::int64_t capacity() const override { return size_; }

  void read(std::int64_t offset, std::span<std::byte> bytes) override {
    if (offset + std::ssize(bytes) > size_) corrupt();
    if (!form_.zlib) return read_decoded(skipped_ + offset, bytes);
    while (!bytes.empty()) {
      unpack(offset / block_size_);
      const std::size_t within = offset % block_size_;
      const std::size_t count = std::min(bytes.size(), block_.size() - within);
      std::memcpy(bytes.data(), block_.data() + within, count);
      bytes = bytes.subspan(count);
      offset += static_cast<std::int64_t>(count);
    }
  }

 private:
  [[noreturn]] void corrupt() const { refuse(path(), "is corrupt: its array cannot be decoded"); }

  std::int64_t encoded(std::int64_t bytes) const {
    return form_.base64 ? (bytes + 2) / 3 * 4 : bytes;
  }

  void pass_over(std::int64_t bytes) { form_.offset += encoded(bytes); }

  void read_decoded(std::int64_t offset, std::span<std::byte> bytes) {
    if (!form_.base64) return file_->read(form_.offset + offset, bytes);
    std::string text =
        file_->block(form_.offset + offset / 3 * 4, encoded(offset % 3 + std::ssize(bytes)));
    for (std::size_t group = 0; group < text.size() / 4; ++group) {
      std::uint32_t bits = 0;
      for (int i = 0; i < 4; ++i) {
        const std::uint8_t digit = kBase64Digits[static_cast<std::uint8_t>(text[4 * group + i])];
        if (digit == kNoDigit) corrupt();
        bits = bits << 6 | digit;
      }
      for (int i = 0; i < 3; ++i) text[3 * group + i] = static_cast<char>(bits >> (16 - 8 * i));
    }
    std::ranges::copy(std::as_bytes(std::span(text)).subspan(offset % 3, bytes.size()),
                      bytes.begin());
  }

  std::vector<std::int64_t> numbers(std::int64_t first, std::int64_t count) {
    file_->require(form_.offset, (first + count) * form_.width);
    std::vector<std::byte> bytes(count * form_.width);
    read_decoded(first * form_.width, bytes);
    std::vector<std::int64_t> found;
    for (auto at = bytes.begin(); at != bytes.end(); at += form_.width) {
      if (form_.big_endian) std::reverse(at, at + form_.width);
      std::int64_t number = 0;
      std::memcpy(&number, &*at, form_.width);
      if (number < 0 || number > kBestDeflateRatio * file_->capacity()) corrupt();
      found.push_back(number);
    }
    return found;
  }

  void read_table() {
    const std::vector<std::int64_t> head = numbers(0, 3);
    block_size_ = head[1];
    if (block_size_ == 0 || head[2] > block_size_) corrupt();
    for (const std::int64_t packed : numbers(3, head[0])) {
      const bool partial = std::ssize(starts_) == head[0] && head[2] > 0;
      size_ += partial ? head[2] : block_size_;
      starts_.push_back(starts_.back() + packed);
      file_->require(form_.offset, encoded(starts_.back()));
      if (size_ > kBestDeflateRatio * starts_.back()) corrupt();
    }
    pass_over((3 + head[0]) * form_.width);
  }

  void unpack(std::int64_t index) {
    if (index == unpacked_) return;
    unpacked_ = -1;
    packed_.resize(starts_[index + 1] - starts_[index]);
    read_decoded(starts_[index], std::as_writable_bytes(std::span(packed_)));
    block_.resize(std::min(block_size_, size_ - index * block_size_));
    uLongf size = block_.size();
    if (uncompress(block_.data(), &size, packed_.data(), packed_.size()) != Z_OK ||
        size != block_.size()) {
      corrupt();
    }
    unpacked_ = index;
  }

  std::unique_ptr<InputFile> file_;
  VtkBinary form_;
  std::int64_t size_ = 0;
  /// The decoded bytes between the form's offset and the values.
  std::int64_t skipped_ = 0;
  std::int64_t block_size_ = 0;
  std::vector<std::int64_t> starts_{0};
  std::vector<Bytef> packed_;
  std::vector<Bytef> block_;
  std::int64_t unpacked_ = -1;
};

}  // namespace

std::unique_ptr<ByteSource> open_vtk_binary(std::unique_ptr<InputFile> file,
                                            const VtkBinary& form) {
  return std::make_unique<ArrayBytes>(std::move(file), form);
}

}  // namespace voxphys
