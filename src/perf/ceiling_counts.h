// What the host must know of ceiling_kernels.h.

enum { kChains = 12, kStreams = 8 };
