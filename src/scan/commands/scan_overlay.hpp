// The options of a scan, for a command that also lays other images over it.
#pragma once

#include "scan/commands/scan.hpp"
#include "scan/overlay.hpp"
