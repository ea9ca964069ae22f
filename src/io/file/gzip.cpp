#include "io/file/gzip.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <vector>

#include "core/threads.hpp"
#include "voxphys/array.hpp"

namespace voxphys {
namespace {

constexpr std::int64_t kPiece = 128 << 10;

class Inflater final : public ByteSource {
 public:
  Inflater(std::unique_ptr<InputFile> file, std::int64_t offset)
      : file_(std::move(file)), start_(offset), gzip_(is_gzip(file_->block(offset, 2))) {
    rewind();
  }

  const Path& path() const override { return file_->path(); }

  std::int64_t capacity() const override {
    return kBestDeflateRatio * (file_->capacity() - start_);
  }

  void read(std::int64_t offset, std::span<std::byte> bytes) override {
    if (offset < position_) rewind();
    while (position_ < offset) {
      skipped_.resize(kPiece);
      fill(std::span(skipped_).first(std::min(kPiece, offset - position_)));
    }
    fill(bytes);
  }

  void verify() override {
    skipped_.resize(kPiece);
    while (state_.block_state != ISAL_BLOCK_FINISH) inflate_some(skipped_);
  }

  /// Fills `bytes` unless the file ends first, and gives their count.
  std::size_t read_on(std::span<std::byte> bytes) {
    std::size_t count = 0;
    while (count < bytes.size() &&
           (state_.block_state != ISAL_BLOCK_FINISH || next_member() < file_->capacity())) {
      count += inflate_across_members(bytes.subspan(count));
    }
    return count;
  }

 private:
  void rewind() {
    position_ = 0;
    begin_member(start_);
  }

  void begin_member(std::int64_t offset) {
    isal_inflate_init(&state_);
    state_.crc_flag = gzip_ ? ISAL_GZIP : ISAL_ZLIB;
    next_input_ = offset;
  }

  std::int64_t next_member() const {
    return next_input_ - state_.avail_in - state_.read_in_length / 8;
  }

  void fill(std::span<std::byte> bytes) {
    while (!bytes.empty()) bytes = bytes.subspan(inflate_across_members(bytes));
  }

  /// bgzip and `cat` make files of several members.
  std::size_t inflate_across_members(std::span<std::byte> bytes) {
    if (state_.block_state == ISAL_BLOCK_FINISH) begin_member(next_member());
    return inflate_some(bytes);
  }

  std::size_t inflate_some(std::span<std::byte> bytes) {
    if (state_.avail_in == 0) {
      input_.resize(std::min(kPiece, file_->capacity() - next_input_));
      file_->read(next_input_, input_);
      next_input_ += std::ssize(input_);
      state_.next_in = reinterpret_cast<std::uint8_t*>(input_.data());
      state_.avail_in = input_.size();
    }
    const bool starved = state_.avail_in == 0;
    const std::size_t room = std::min<std::size_t>(bytes.size(), 1 << 30);
    state_.next_out = reinterpret_cast<std::uint8_t*>(bytes.data());
    state_.avail_out = room;
    const int status = isal_inflate(&state_);
    if (status == ISAL_INCORRECT_CHECKSUM) refuse(path(), "is corrupt: its checksum is wrong");
    if (status != ISAL_DECOMP_OK) refuse(path(), "is corrupt: it cannot be decompressed");
    const std::size_t count = room - state_.avail_out;
    if (starved && count == 0 && state_.block_state != ISAL_BLOCK_FINISH) {
      refuse(path(), "is truncated: its compressed data end after {} bytes", position_);
    }
    position_ += static_cast<std::int64_t>(count);
    return count;
  }

  std::unique_ptr<InputFile> file_;
  std::int64_t start_;
  bool gzip_;
  inflate_state state_{};
  std::int64_t next_input_ = 0;
  std::int64_t position_ = 0;
  Array<std::byte> input_;
  Array<std::byte> skipped_;
};

/// Deflate blocks that end on a byte and refer to nothing before them, so that pieces can be
/// joined.
struct Piece {
  Array<std::byte> packed;
  std::uint32_t crc = 0;
  std::size_t length = 0;

  void compress(std::span<const std::byte> bytes) {
    thread_local std::vector<std::uint8_t> tables(ISAL_DEF_LVL1_DEFAULT);
    thread_local const auto stream = std::make_unique<isal_zstream>();
    length = bytes.size();
    packed.resize(length + 1024);  // Stored blocks, the worst case, add 5 bytes in 65,535.
    isal_deflate_stateless_init(stream.get());
    stream->level = 1;
    stream->level_buf = tables.data();
    stream->level_buf_size = tables.size();
    stream->flush = FULL_FLUSH;
    stream->next_in = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(bytes.data()));
    stream->avail_in = length;
    stream->next_out = reinterpret_cast<std::uint8_t*>(packed.data());
    stream->avail_out = packed.size();
    crc = crc32_gzip_refl(0, stream->next_in, length);
    if (isal_deflate_stateless(stream.get()) != COMP_OK) throw std::logic_error("deflate failed");
    packed.resize(stream->total_out);
  }
};

/// RFC 1952.
class Deflater final : public ByteSink {
 public:
  explicit Deflater(std::unique_ptr<ByteSink> file) : file_(std::move(file)) {
    file_->write_text({"\x1f\x8b\x08\0\0\0\0\0\x04\x03", 10});
  }

  void write(std::span<const std::byte> bytes) override {
    const std::size_t batch = kPiece * std::max(16, 2 * thread_count());
    for (std::size_t at = 0; at < bytes.size(); at += batch) {
      write_batch(bytes.subspan(at, std::min(batch, bytes.size() - at)));
    }
  }

  void commit() override {
    std::string end(10, '\0');
    end[0] = 3;  // An empty last block
    store_at(end, 2, crc_);
    store_at(end, 6, length_);
    file_->write_text(end);
    file_->commit();
  }

 private:
  void write_batch(std::span<const std::byte> bytes) {
    const std::int64_t count = (std::ssize(bytes) + kPiece - 1) / kPiece;
    if (count > std::ssize(pieces_)) pieces_.resize(count);
    parallel_for(count, [&](std::int64_t i) {
      const auto rest = bytes.subspan(i * kPiece);
      pieces_[i].compress(rest.first(std::min(kPiece, std::ssize(rest))));
    });
    for (const Piece& piece : std::span(pieces_).first(count)) {
      file_->write(piece.packed);
      crc_ = crc32_combine(crc_, piece.crc, static_cast<z_off_t>(piece.length));
      length_ += piece.length;
    }
  }

  std::unique_ptr<ByteSink> file_;
  std::vector<Piece> pieces_;
  std::uint32_t crc_ = 0;
  /// Modulo 2^32.
  std::uint32_t length_ = 0;
};

}  // namespace

bool is_gzip(std::string_view head) {
  return head.starts_with("\x1f\x8b");
}

std::unique_ptr<ByteSource> inflated(std::unique_ptr<InputFile> file, std::int64_t offset) {
  return std::make_unique<Inflater>(std::move(file), offset);
}

std::unique_ptr<ByteSource> open_bytes(const Path& path) {
  auto file = std::make_unique<InputFile>(path);
  if (is_gzip(file->head(2))) return inflated(std::move(file));
  return file;
}

void read_through(const Path& path, std::size_t max_bytes,
                  const std::function<void(std::string_view)>& take) {
  auto file = std::make_unique<InputFile>(path);
  if (is_gzip(file->head(2))) {
    const auto stream = std::make_unique<Inflater>(std::move(file), 0);
    Array<char> text(std::min<std::size_t>(max_bytes, stream->capacity()));
    while (const std::size_t count = stream->read_on(std::as_writable_bytes(std::span(text)))) {
      take({text.data(), count});
    }
    return;
  }
  Array<char> text;
  for (std::int64_t offset = 0; offset < file->capacity(); offset += std::ssize(text)) {
    text.resize(std::min<std::size_t>(max_bytes, file->capacity() - offset));
    file->read(offset, std::as_writable_bytes(std::span(text)));
    take({text.data(), text.size()});
  }
}

std::unique_ptr<ByteSink> gzipped(std::unique_ptr<ByteSink> file) {
  return std::make_unique<Deflater>(std::move(file));
}

}  // namespace voxphys
