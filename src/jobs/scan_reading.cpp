// The part of jobs/scan.hpp that says how a file is read.
#include "jobs/scan.hpp"

namespace voxphys {

OptionList describe(ReadOptions& /*options*/) {
  return {};
}

}  // namespace voxphys
