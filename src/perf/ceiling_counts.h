// What the host must know of ceiling_kernels.h.
#pragma once

enum { kChains = 12, kStreams = 8 };
