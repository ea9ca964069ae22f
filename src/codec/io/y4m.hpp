// YUV4MPEG2 clips: grey, 4:2:0, 4:2:2 and 4:4:4, of 8 to 16 bits.
#pragma once

#include <memory>

#include "image/frames.hpp"
#include "io/file/pipe.hpp"

namespace voxphys::physics::codec {

constexpr std::string_view kY4mMagic = "YUV4MPEG2";

/// The pipe outlives the source, and the output the sink.
std::unique_ptr<FrameSource> open_y4m(InputPipe& input);
/// Throws an InputError that names `path` for channels that Y4M does not have.
std::unique_ptr<FrameSink> create_y4m(ByteSink& output, const Path& path,
                                      const FrameFormat& format);

}  // namespace voxphys::physics::codec
