// Sliced ELLPACK (Kreutzer et al., SIAM J. Sci. Comput. 36, 2014). A slice is as many rows as the
// device takes at once, one in each lane. A step holds the next entry of each of those rows, and
// short rows are padded with zeros.
//
//   values    step 0: lane 0, lane 1, ... | step 1: lane 0, lane 1, ... | next slice ...
//   columns   the same, or one for each step if the slice is banded
//
// A slice is banded if in every step each lane's column is one above that of the lane before it.
#pragma once

/// Where a slice starts. The next one tells where it ends.
typedef struct {
  unsigned int step;
  unsigned int column;
} Slice;
