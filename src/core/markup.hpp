#pragma once

#include <string>
#include <string_view>

namespace voxphys {

/// The text as it must stand in HTML or XML, in an element or in an attribute.
std::string escaped(std::string_view text);

}  // namespace voxphys
