// The options that every command on a scan shares, and the functions that apply them.
#pragma once

#include "job/option.hpp"
#include "scan/per_axis.hpp"
#include "scan/prepare.hpp"
#include "scan/segment.hpp"
#include "voxphys/scan.hpp"

namespace VOXPHYS_INTERNAL voxphys {

OptionList describe(ReadOptions& options);
OptionList describe(ScanOptions& options);
Option align_option(std::optional<std::string>& member);
/// An option that takes numbers and names. Results show numbers as numbers.
Option labels_option(const char* name, LabelList& member, std::string_view help);

}  // namespace VOXPHYS_INTERNAL voxphys
