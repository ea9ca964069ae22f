#include "codec/io/y4m.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace voxphys::physics::codec {
namespace {

constexpr std::size_t kMaxLineBytes = 1024;

struct Sampling {
  std::string_view name;
  Channels channels;
};

constexpr std::array<Sampling, 4> kSamplings{{{"mono", Channels::kGrey},
                                              {"420", Channels::kYuv420},
                                              {"422", Channels::kYuv422},
                                              {"444", Channels::kYuv444}}};

/// 0 unless all of the text is a number.
int whole_number(std::string_view text) {
  return parse_integer<int>(text).value_or(0);
}

/// From what follows the C of a header's word, such as 420mpeg2, 444p10 or mono16.
bool parse_sampling(std::string_view text, FrameFormat& format) {
  for (const auto& [name, channels] : kSamplings) {
    if (!text.starts_with(name)) continue;
    text.remove_prefix(name.size());
    const bool is_plain = text.empty() || text == "jpeg" || text == "mpeg2" || text == "paldv";
    format.channels = channels;
    format.depth = is_plain ? 8 : whole_number(text.substr(text.starts_with('p') ? 1 : 0));
    return format.depth >= 8 && format.depth <= 16;
  }
  return false;
}

class Y4mSource final : public FrameSource {
 public:
  explicit Y4mSource(InputPipe& input) : input_(input) {
    const std::string header = line("its header");
    for (const std::string_view word : split(header, " ")) {
      if (word.empty() || word == kY4mMagic) continue;
      if (word[0] == 'W' || word[0] == 'H') {
        (word[0] == 'W' ? format_.width : format_.height) = whole_number(word.substr(1));
        continue;
      }
      if (word[0] == 'C' && !parse_sampling(word.substr(1), format_)) {
        refuse(input.name(),
               "has the sampling {}. Give ffmpeg -pix_fmt yuv420p, yuv422p, yuv444p "
               "or gray, or a deeper one of these",
               word);
      }
      format_.tags.append(format_.tags.empty() ? "" : " ").append(word);
    }
    if (format_.width < 1 || format_.height < 1) {
      refuse(input.name(), "has no width or no height in its header");
    }
  }

  const FrameFormat& format() const override { return format_; }
  double progress() const override { return input_.progress(); }

  bool read(std::span<std::byte> frame) override {
    if (input_.peek(1).empty()) return false;
    const std::string place = fmt::format("frame {}", ++frames_);
    if (!line(place).starts_with("FRAME")) {
      refuse(input_.name(), "is corrupt: {} does not start with FRAME", place);
    }
    if (input_.read(frame) < frame.size()) refuse(input_.name(), "is truncated in {}", place);
    return true;
  }

 private:
  std::string line(std::string_view place) {
    std::string text;
    for (std::byte letter{}; text.size() < kMaxLineBytes; text += static_cast<char>(letter)) {
      if (input_.read({&letter, 1}) == 0) refuse(input_.name(), "is truncated in {}", place);
      if (letter == std::byte{'\n'}) return std::string(trimmed(text));
    }
    refuse(input_.name(), "is corrupt: the first line of {} passes {} bytes", place, kMaxLineBytes);
  }

  InputPipe& input_;
  FrameFormat format_{.channels = Channels::kYuv420, .is_clip = true};
  std::int64_t frames_ = 0;
};

class Y4mSink final : public FrameSink {
 public:
  explicit Y4mSink(ByteSink& output) : output_(output) {}

  void write(std::span<const std::byte> frame) override {
    output_.write_text("FRAME\n");
    output_.write(frame);
  }

 private:
  ByteSink& output_;
};

}  // namespace

std::unique_ptr<FrameSource> open_y4m(InputPipe& input) {
  return std::make_unique<Y4mSource>(input);
}

std::unique_ptr<FrameSink> create_y4m(ByteSink& output, const Path& path,
                                      const FrameFormat& format) {
  const auto* sampling = std::ranges::find(kSamplings, format.channels, &Sampling::channels);
  if (sampling == kSamplings.end()) {
    refuse(path, "Y4M cannot hold {} samples. Write a picture as .png, or decode a clip in Python",
           kChannelNames[static_cast<int>(format.channels)]);
  }
  std::string tags = format.tags;
  if (tags.empty()) {
    tags = fmt::format("F25:1 C{}", sampling->name);
    if (format.depth > 8) tags += fmt::format("{}{}", format.is_yuv() ? "p" : "", format.depth);
  }
  output.write_text(fmt::format("{} W{} H{} {}\n", kY4mMagic, format.width, format.height, tags));
  return std::make_unique<Y4mSink>(output);
}

}  // namespace voxphys::physics::codec
