#include "codec/codec.hpp"

#include <cmath>

#include "codec/encoder/rate_control.hpp"
#include "core/memory.hpp"

namespace voxphys::physics::codec {
namespace {

double peak_error(const FrameFormat& format, int begin, int end) {
  const double peak = (1 << format.depth) - 1;
  return peak * peak * static_cast<double>(format.start_of(end) - format.start_of(begin));
}

/// Frames that have been read and not yet coded. They tell the rate control when the end is near.
class Lookahead {
 public:
  Lookahead(FrameSource& source, std::size_t length) : source_(source), length_(length) { fill(); }

  static std::size_t length_for(const FrameFormat& format, const EncodeSettings& settings) {
    constexpr std::size_t kMaxBytes = 128 << 20;
    if (!format.is_clip) return 1;
    return settings.psnr ? 2 : std::clamp<std::size_t>(kMaxBytes / format.bytes(), 4, 32);
  }

  std::size_t size() const { return frames_.size(); }
  const std::deque<Array<std::byte>>& all() const { return frames_; }
  std::span<const std::byte> front() const { return frames_.front(); }
  void pop() {
    frames_.pop_front();
    fill();
  }

 private:
  void fill() {
    while (!ended_ && frames_.size() < length_) {
      ended_ = !source_.read(frames_.emplace_back(source_.format().bytes()));
      if (ended_) frames_.pop_back();
    }
  }

  FrameSource& source_;
  std::size_t length_;
  std::deque<Array<std::byte>> frames_;
  bool ended_ = false;
};

int passes_for(const FrameFormat& format, const EncodeSettings& settings) {
  // Each step of the effort takes about half as long again. A lone picture can afford more.
  constexpr std::array<int, EncodeSettings::kMaxEffort> kPasses{2, 3, 4, 6, 8, 12, 18, 28, 48};
  return kPasses[settings.effort - 1] * (format.is_clip ? 1 : 3);
}

}  // namespace

void check_settings(const EncodeSettings& settings) {
  if (settings.bits_per_pixel.has_value() == settings.psnr.has_value()) {
    throw InputError("give one target: `bpp`, such as 0.2, or `psnr`, such as 35");
  }
  const auto check = [](std::string_view name, std::optional<double> value, double maximum) {
    if (!value || (*value > 0 && *value <= maximum)) return;
    throw InputError("`{}` must lie above 0, up to {}", name, maximum);
  };
  check("bpp", settings.bits_per_pixel, EncodeSettings::kMaxBitsPerPixel);
  check("psnr", settings.psnr, EncodeSettings::kMaxPsnr);
  check("effort", settings.effort, EncodeSettings::kMaxEffort);
  if (settings.key_interval < 1) throw InputError("`key_interval` must be at least 1");
}

void ErrorTally::add(const FrameFormat& format, std::span<const std::byte> original,
                     std::span<const std::byte> decoded) {
  const std::array bounds{0, measured_planes(format), format.planes()};
  for (int i = 0; i < 2; ++i) {
    errors_[i] += squared_error(format, original, decoded, bounds[i], bounds[i + 1]);
    peaks_[i] += peak_error(format, bounds[i], bounds[i + 1]);
  }
}

double ErrorTally::psnr() const {
  return 10 * std::log10(peaks_[0] / errors_[0]);
}

std::optional<double> ErrorTally::chroma_psnr() const {
  if (peaks_[1] == 0) return std::nullopt;
  return 10 * std::log10(peaks_[1] / errors_[1]);
}

Encoded encode_stream(FrameSource& source, const EncodeSettings& settings, const WriteBytes& write,
                      const KernelOptions& options) {
  const FrameFormat& format = source.format();
  check_settings(settings);
  check_format(format);
  Encoded result{.stream = {{format, settings.diffusion}}};
  StreamSummary& stream = result.stream;
  const std::size_t length = Lookahead::length_for(format, settings);
  require_memory(FrameEncoder::memory_bytes(stream.header) + 1.0 * length * format.bytes(),
                 "Encoding", "Use `diffusion` homogeneous, or smaller pictures.");
  Lookahead frames(source, length);
  if (frames.size() == 0) throw InputError("the clip has no frames");
  const auto emit = [&](const std::string& bytes) {
    write(bytes);
    stream.bytes += std::ssize(bytes);
  };
  StreamWriter writer;
  emit(writer.header(stream.header));
  FrameEncoder encoder(stream.header, options);
  const int passes = passes_for(format, settings);
  RateControl control(encoder, passes, settings.key_interval);
  const double frame_bytes = settings.bits_per_pixel.value_or(0) * format.pixels() / 8;
  const auto payload_left = [&] {
    const auto count = static_cast<double>(frames.size());
    const double left = std::max(frame_bytes * (stream.frames + count) - stream.bytes, 0.0);
    return left - count * StreamWriter::overhead(static_cast<std::size_t>(left / count));
  };
  FrameGoal by_error{kFirstCoarseness, FrameGoal::Kind::kError,
                     peak_error(format, 0, measured_planes(format)) /
                         std::pow(10, settings.psnr.value_or(0) / 10)};
  if (!settings.psnr) control.rehearse(frames.all(), payload_left());
  for (std::int64_t last_key = -settings.key_interval; frames.size() > 0; frames.pop()) {
    const auto ahead = static_cast<double>(frames.size());
    options.monitor->step("encoding", source.progress() * stream.frames / (stream.frames + ahead));
    const bool is_due = stream.frames == 0 || stream.frames - last_key >= settings.key_interval;
    const bool is_key = encoder.start(frames.front(), is_due, by_error.coarseness);
    const CodedFrame coded = settings.psnr ? encoder.fit(by_error, passes)
                                           : control.fit(is_key, payload_left(), frames.size());
    by_error.coarseness = std::min<double>(coded.coarseness, kLimit);
    emit(writer.packet(coded.payload, frames.size() == 1));
    const auto decoded = encoder.accept(coded);
    result.errors.add(format, frames.front(), decoded);
    stream.checksum = add_to_checksum(stream.checksum, decoded);
    result.landmarks += coded.landmarks;
    result.key_frames += is_key ? 1 : 0;
    if (is_key) last_key = stream.frames;
    ++stream.frames;
  }
  result.met_target = settings.psnr ? result.errors.psnr() >= *settings.psnr
                                    : stream.bytes <= frame_bytes * stream.frames;
  return result;
}

StreamDecoder::StreamDecoder(ReadBytes read, const KernelOptions& options)
    : reader_(std::move(read)), options_(options), summary_{reader_.header()} {
  require_memory(FrameDecoder::memory_bytes(summary_.header),
                 fmt::format("Decoding {} x {} pixels", format().width, format().height),
                 "Use a machine with more.");
}

StreamDecoder::~StreamDecoder() = default;

bool StreamDecoder::read(std::span<std::byte> frame) {
  const std::optional<std::string> payload = reader_.next_payload();
  if (!payload) return false;
  if (!decoder_) decoder_ = std::make_unique<FrameDecoder>(summary_.header, options_);
  decoder_->decode(*payload, frame);
  summary_.checksum = add_to_checksum(summary_.checksum, frame);
  summary_.bytes = reader_.bytes_read();
  ++summary_.frames;
  return true;
}

}  // namespace voxphys::physics::codec
