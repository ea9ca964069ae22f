// voxphys encode and voxphys decode: pictures and clips to and from the diffusion codec's streams.
#pragma once

#include "codec/codec.hpp"
#include "job/facts.hpp"

namespace voxphys {

struct EncodeOptions {
  std::string input;
  std::string output;
  codec::EncodeSettings settings;
  RunOptions run;
};

struct DecodeOptions {
  std::string input;
  std::string output;
  std::optional<std::string> reference;
  RunOptions run;
};

/// Of either command. Ranks other than the first get an empty one.
struct CodecResult : Result {
  codec::StreamSummary stream;
  std::optional<codec::ErrorTally> errors;
};

OptionList describe(EncodeOptions& options);
OptionList describe(DecodeOptions& options);
CodecResult encode(const EncodeOptions& options, Session& session);
CodecResult decode(const DecodeOptions& options, Session& session);
void to_json(Json& json, const CodecResult& result);
Command encode_command();
Command decode_command();

/// The option that `inpaint` shares.
Option diffusion_option(codec::Diffusion& diffusion);
/// Returns the options, unless they name another device.
RunOptions on_cpu(const RunOptions& options);
}  // namespace voxphys
