// The library hides every symbol that is not declared in a namespace block with one of these.
#pragma once

/// Part of the interface that programs can rely on within a minor version.
#define VOXPHYS_API __attribute__((visibility("default")))

/// Visible only for the program, the Python module and the plugins, which ship with the library.
#define VOXPHYS_INTERNAL VOXPHYS_API
