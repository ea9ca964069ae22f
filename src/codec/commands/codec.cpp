#include "codec/commands/codec.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "codec/io/png_frames.hpp"
#include "codec/io/y4m.hpp"
#include "core/text.hpp"
#include "io/scan/slices/png.hpp"
#include "scan/commands/scan_summary.hpp"
#include "voxphys/array.hpp"

namespace voxphys {
namespace {

std::unique_ptr<FrameSource> open_frames(InputPipe& input) {
  const std::string_view head = input.peek(kY4mMagic.size());
  if (is_png(head)) return open_png_frame(input);
  if (head == kY4mMagic) return open_y4m(input);
  refuse(input.name(),
         "is {} PNG or Y4M. ffmpeg -i FILE -f yuv4mpegpipe - gives Y4M from other formats",
         head.empty() ? "empty, and so no" : "no");
}

/// The name's ending chooses the format. A pipe without one gets the kind that was encoded.
std::unique_ptr<FrameSink> create_frames(ByteSink& output, const Path& path,
                                         const FrameFormat& format) {
  const std::string ending = lower_case(path.extension().string());
  if (ending != ".png" && ending != ".y4m" && !OutputPipe::is_pipe(path)) {
    refuse(path, "names no format that is written. End it in {}", format.is_clip ? ".y4m" : ".png");
  }
  const bool as_png = ending == ".png" || (ending != ".y4m" && !format.is_clip);
  return as_png ? create_png_frame(output, path, format) : create_y4m(output, path, format);
}

/// The front ends know standard output as "-".
template <class Options>
Options with_plain_output(Options options) {
  if (OutputPipe::is_standard_output(options.output)) options.output = "-";
  return options;
}

void check_file(const std::string& output, const std::string& input,
                const std::optional<std::string>& reference, bool overwrite) {
  if (OutputPipe::is_pipe(output)) return;
  check_output(output, {input == "-" ? "/dev/stdin" : input, reference}, overwrite);
}

/// The original that decoded frames are measured against.
class Reference {
 public:
  Reference(const Path& path, const FrameFormat& format, Monitor& monitor)
      : input_(path, monitor), source_(open_frames(input_)), frame_(format.bytes()) {
    const auto shape = [](const FrameFormat& each) {
      return fmt::format("{} x {} {} of {} bits", each.width, each.height,
                         kChannelNames[static_cast<int>(each.channels)], each.depth);
    };
    if (shape(source_->format()) != shape(format)) {
      refuse(path, "is {}, but the stream is {}", shape(source_->format()), shape(format));
    }
  }

  void compare(std::span<const std::byte> decoded, codec::ErrorTally& errors) {
    if (!source_->read(frame_)) refuse(input_.name(), "has fewer frames than the stream");
    errors.add(source_->format(), frame_, decoded);
  }

 private:
  InputPipe input_;
  std::unique_ptr<FrameSource> source_;
  Array<std::byte> frame_;
};

/// Gives the stream's name to an InputError that lacks it.
template <class Work>
auto naming(const Path& name, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    if (std::string_view(error.what()).starts_with(name.string() + ":")) throw;
    refuse(name, "{}", error.what());
  }
}

CodecResult decode_frames(const DecodeOptions& options, Monitor& monitor) {
  check_file(options.output, options.input, options.reference, options.run.overwrite);
  InputPipe input(options.input, monitor);
  codec::StreamDecoder decoder = naming(input.name(), [&] {
    return codec::StreamDecoder([&](auto bytes) { return input.read(bytes); },
                                {.monitor = &monitor});
  });
  CodecResult result;
  std::optional<Reference> reference;
  if (options.reference) {
    reference.emplace(*options.reference, decoder.format(), monitor);
    result.errors.emplace();
  }
  OutputPipe output(options.output, monitor);
  const auto sink = create_frames(output, options.output, decoder.format());
  Array<std::byte> frame(decoder.format().bytes());
  const auto next = [&] {
    try {
      return naming(input.name(), [&] { return decoder.read(frame); });
    } catch (const InputError& error) {
      const std::int64_t kept = decoder.summary().frames;
      if (kept == 0) throw;
      output.commit();
      throw InputError("{}. The {} before that {} written", error.what(),
                       kept == 1 ? "frame" : fmt::format("{} frames", kept),
                       kept == 1 ? "was" : "were");
    }
  };
  while (next()) {
    sink->write(frame);
    if (reference) reference->compare(frame, *result.errors);
    monitor.step("decoding", input.progress());
  }
  output.commit();
  result.stream = decoder.summary();
  return result;
}

CodecResult encode_frames(const EncodeOptions& options, JobRun& run) {
  codec::check_settings(options.settings);
  check_file(options.output, options.input, {}, options.run.overwrite);
  InputPipe input(options.input, run.monitor());
  const auto source = open_frames(input);
  naming(input.name(), [&] { codec::check_format(source->format()); });
  OutputPipe output(options.output, run.monitor());
  const codec::Encoded encoded = codec::encode_stream(
      *source, options.settings, [&](std::string_view bytes) { output.write_text(bytes); },
      {.monitor = &run.monitor()});
  output.commit();
  run.facts().push_back({"/key_frames", encoded.key_frames});
  run.facts().push_back({"/landmarks", encoded.landmarks});
  if (!encoded.met_target) {
    run.add_notes({options.settings.psnr
                       ? "The codec cannot reach that PSNR. This is its best."
                       : "No stream is as small as --bpp asks. This is the nearest."});
  }
  return {.stream = encoded.stream, .errors = encoded.errors};
}

}  // namespace

Option diffusion_option(codec::Diffusion& diffusion) {
  return choice("diffusion", diffusion,
                {codec::kDiffusionNames.begin(), codec::kDiffusionNames.end()},
                "homogeneous is the fastest, and anisotropic, which follows edges, the best");
}

RunOptions on_cpu(const RunOptions& options) {
  if (options.device != DeviceChoice::kAuto && options.device != DeviceChoice::kCpu) {
    throw ResourceError("this command runs only on the CPU. Leave --device out");
  }
  return options;
}

OptionList describe(EncodeOptions& options) {
  codec::EncodeSettings& settings = options.settings;
  return OptionList{
             positional(option("input", options.input, input_file("IN"),
                               "A PNG picture or a Y4M clip; - for standard input")),
             positional(option("output", options.output, output_file(),
                               "The stream, such as clip.pde; - for standard output")),
             option("bpp", settings.bits_per_pixel, "B",
                    "The most bits per pixel, counted over the whole file"),
             option("psnr", settings.psnr, "DB", "The least PSNR of each frame, in place of --bpp"),
             diffusion_option(settings.diffusion),
             option("effort", settings.effort, "N", "From 1, the fastest, to 9, the best"),
             option("key_interval", settings.key_interval, "N",
                    "The most frames from one key frame to the next. 1 turns prediction off"),
         } +
         describe(options.run);
}

OptionList describe(DecodeOptions& options) {
  return OptionList{
             positional(option("input", options.input, input_file("IN"),
                               "A stream; - for standard input")),
             positional(option("output", options.output, output_file(),
                               "A .png or .y4m file; - for standard output")),
             option("reference", options.reference, input_file(),
                    "The original PNG or Y4M, to measure the PSNR against"),
         } +
         describe(options.run);
}

CodecResult encode(const EncodeOptions& options, Session& session) {
  EncodeOptions given = with_plain_output(options);
  JobRun run("encode", describe(given), on_cpu(options.run), session);
  run.record_cpu();
  CodecResult result = session.ranks.is_root() ? encode_frames(given, run) : CodecResult{};
  run.finish(result);
  return result;
}

CodecResult decode(const DecodeOptions& options, Session& session) {
  DecodeOptions given = with_plain_output(options);
  JobRun run("decode", describe(given), on_cpu(options.run), session);
  run.record_cpu();
  CodecResult result =
      session.ranks.is_root() ? decode_frames(given, session.monitor) : CodecResult{};
  run.finish(result);
  return result;
}

void to_json(Json& json, const CodecResult& result) {
  const codec::StreamSummary& stream = result.stream;
  const FrameFormat& format = stream.header.format;
  // JSON has no infinity.
  const auto decibels = [](double psnr) { return std::isfinite(psnr) ? Json(psnr) : Json(); };
  json["bits_per_pixel"] = stream.bits_per_pixel();
  json["psnr_dB"] = result.errors ? decibels(result.errors->psnr()) : Json();
  if (result.errors) {
    if (const auto chroma = result.errors->chroma_psnr())
      json["chroma_psnr_dB"] = decibels(*chroma);
    if (std::isinf(result.errors->psnr())) json["exact"] = true;
  }
  json["frames_per_second"] = static_cast<double>(stream.frames) / result.record.seconds;
  json["bytes"] = stream.bytes;
  json["frames"] = stream.frames;
  json["width"] = format.width;
  json["height"] = format.height;
  json["channels"] = kChannelNames[static_cast<int>(format.channels)];
  json["bit_depth"] = format.depth;
  json["diffusion"] = codec::kDiffusionNames[static_cast<int>(stream.header.diffusion)];
  json["decoded_checksum"] = fmt::format("{:08x}", stream.checksum);
}

Command encode_command() {
  return command_of<EncodeOptions>(
      encode, "encode",
      "Compress a picture or a clip to landmarks, from which diffusion rebuilds it",
      "voxphys encode photo.png photo.pde --bpp 0.2");
}

Command decode_command() {
  return command_of<DecodeOptions>(decode, "decode", "Rebuild a picture or a clip from its stream",
                                   "voxphys decode clip.pde - | ffplay -");
}

}  // namespace voxphys
