// voxphys inpaint: fills the masked pixels of a picture, or the masked voxels of a scan.
#pragma once

#include "codec/inpainting/inpainting.hpp"
#include "job/facts.hpp"

namespace voxphys {

struct InpaintOptions {
  Scan image;
  Scan mask;
  std::string output;
  codec::InpaintSettings settings;
  std::vector<double> voxel_size;
  RunOptions run;
  std::optional<std::string> align = {};
};

/// Ranks other than the first get an empty one.
struct InpaintResult : Result {
  codec::Inpainted filled;
  Index3 shape{};
};

OptionList describe(InpaintOptions& options);
InpaintResult inpaint(const InpaintOptions& options, Session& session);
void to_json(Json& json, const InpaintResult& result);
Command inpaint_command();

}  // namespace voxphys
