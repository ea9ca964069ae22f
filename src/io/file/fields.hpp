// BRIDGE: for sources that do not yet include one of these.
#pragma once

#include "core/text.hpp"
#include "io/file/header_fields.hpp"
