#include "voxphys/version.hpp"

namespace voxphys {

const char* version() {
  return VOXPHYS_VERSION;
}

}  // namespace voxphys
