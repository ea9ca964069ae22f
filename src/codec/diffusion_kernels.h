// The multigrid of the format: interpolation, conductances and sweeps, each on rows [begin, end).
// All but the conductances extend the rows that they write.
#pragma once

#include "codec/integers.h"

/// `taps` are six weights in 1/64, for a fine pixel that lies a quarter before the fourth of them.
KERNEL(interpolate, Rows coarse, Rows fine, const int* taps, int begin, int end) {
  alignas(64) int scratch[kLongestSide / 2 + 2 * kMargin];
  int* const line = scratch + kMargin;
  int weights[6];
  UNROLL for (int i = 0; i < 6; ++i) weights[i] = taps[i];
  EACH_ROW(y) {
    const int* from[6];
    UNROLL for (int i = 0; i < 6; ++i) {
      from[i] = nearest_row(coarse, y / 2 + (y % 2 == 0 ? i - 3 : 3 - i));
    }
    for (int x = -kLanes; x < coarse.width + kLanes + 3; x += kLanes) {
      Ints sum{};
      UNROLL for (int i = 0; i < 6; ++i) sum += weights[i] * load(from[i] + x);
      store(line + x, rounded(sum, 6));
    }
    int* const to = row(fine, y);
    EACH_REGISTER(x, coarse.width) {
      Ints even{};
      Ints odd{};
      UNROLL for (int i = 0; i < 6; ++i) {
        even += weights[i] * load(line + x + i - 3);
        odd += weights[i] * load(line + x + 3 - i);
      }
      even = limited(rounded(even, 6));
      odd = limited(rounded(odd, 6));
      store(to + 2L * x, picked<zipped_lane<0>>(even, odd));
      store(to + 2L * x + kLanes, picked<zipped_lane<1>>(even, odd));
    }
    extend(to, fine.width);
  }
}

/// The products of the gradient of start + guide in the cell below and right of each pixel. The
/// gradient is scaled by factor / 2^shift, which takes the contrast to 16.
KERNEL(gradient_products, Rows start, Rows guide, int factor, int shift, Rows xx, Rows xy, Rows yy,
       int begin, int end) {
  EACH_ROW(y) {
    const int* const own[2] = {row(start, y), nearest_row(start, y + 1)};
    const int* const other[2] = {row(guide, y), nearest_row(guide, y + 1)};
    EACH_REGISTER(x, start.width) {
      const auto at = [&](int dx, int dy) {
        return load(own[dy] + x + dx) + load(other[dy] + x + dx);
      };
      const Ints falling = at(1, 1) - at(0, 0);
      const Ints rising = at(1, 0) - at(0, 1);
      const Ints gx = within(rounded((falling + rising) * factor, shift), -2047, 2047);
      const Ints gy = within(rounded((falling - rising) * factor, shift), -2047, 2047);
      store(row(xx, y) + x, gx * gx);
      store(row(xy, y) + x, gx * gy);
      store(row(yy, y) + x, gy * gy);
    }
    extend(row(xx, y), start.width);
    extend(row(xy, y), start.width);
    extend(row(yy, y), start.width);
  }
}

/// The mean of 3 x 3 values, with the weights 1, 2, 1 along each axis.
INLINE Ints binomial(Rows rows, int x, int y) {
  const auto along = [&](const int* values) {
    return load(values + x - 1) + 2 * load(values + x) + load(values + x + 1);
  };
  return (along(nearest_row(rows, y - 1)) + 2 * along(row(rows, y)) +
          along(nearest_row(rows, y + 1))) >>
         4;
}

/// Each cell's share of the conductances, times `rate` / 256, from the structure tensor J. The
/// diffusion tensor is I - J / (contrast^2 + trace J), or if isotropic its smaller eigenvalue for a
/// straight edge. The split between axes and diagonals is the delta stencil with delta = 3/4 |b|.
/// Diagonal links are final, so rows before `first_diagonals` leave theirs to another band.
KERNEL(cell_conductances, Rows xx, Rows xy, Rows yy, bool anisotropic, int rate, Links cells,
       int first_diagonals, int begin, int end) {
  EACH_ROW(y) {
    const int last = y + 1 < xx.height ? xx.width - 1 : 0;
    EACH_REGISTER(x, xx.width) {
      const Ints jxx = binomial(xx, x, y);
      const Ints jyy = binomial(yy, x, y);
      const Ints inverse = quotient(1 << 30, 256 + jxx + jyy);
      if (!anisotropic) {
        store(row(cells.east, y) + x, (inverse >> 14) * rate);
        store(row(cells.south, y) + x, (inverse >> 14) * rate);
        continue;
      }
      const Ints a = 256 - (jxx * inverse >> 22);
      const Ints c = 256 - (jyy * inverse >> 22);
      const Ints b = -rounded(binomial(xy, x, y) * inverse, 22);
      const Ints delta = 3 * magnitude(b) >> 2;
      const Ints inside = lane_numbers() + x < last;
      store(row(cells.east, y) + x, (a - delta) * rate);
      store(row(cells.south, y) + x, (c - delta) * rate);
      if (y < first_diagonals) continue;
      store(row(cells.falling, y) + x, rounded((delta + b) * rate, 9) & inside);
      store(row(cells.rising, y) + x, rounded((delta - b) * rate, 9) & inside);
    }
    extend(row(cells.south, y), xx.width);
  }
}

/// A link along an axis takes the mean of the two cells beside it.
KERNEL(axis_conductances, Links cells, Links links, int begin, int end) {
  const int width = links.east.width;
  EACH_ROW(y) {
    const int last = y + 1 < links.east.height ? width : 0;
    EACH_REGISTER(x, width) {
      const Ints east = load(nearest_row(cells.east, y - 1) + x) + load(row(cells.east, y) + x);
      const Ints south = load(row(cells.south, y) + x - 1) + load(row(cells.south, y) + x);
      store(row(links.east, y) + x, rounded(east, 9) & (lane_numbers() + x < width - 1));
      store(row(links.south, y) + x, rounded(south, 9) & (lane_numbers() + x < last));
    }
  }
}

/// The flux into each pixel, in 1/256, over 4 or 8 links. With 0 links each of the four has the
/// conductance `rate`.
template <int kLinks>
INLINE Ints inflow(const int* above, const int* here, const int* below, const Links& links,
                   long place, int rate) {
  const Ints u = load(here);
  if constexpr (kLinks == 0) {
    return rate * (load(above) + load(below) + load(here - 1) + load(here + 1) - 4 * u);
  }
  const long up = place - links.east.stride;
  const auto link = [&](const Rows& conductances, long at, const int* other) {
    return load(conductances.data + at) * (load(other) - u);
  };
  Ints sum = link(links.east, place, here + 1) + link(links.east, place - 1, here - 1) +
             link(links.south, place, below) + link(links.south, up, above);
  if constexpr (kLinks == 8) {
    sum += link(links.falling, place, below + 1) + link(links.falling, up - 1, above - 1) +
           link(links.rising, place - 1, below - 1) + link(links.rising, up, above + 1);
  }
  return sum;
}

template <int kLinks>
INLINE void sweep_row(Rows in, int* to, int y, const Links& links, int rate, int colour,
                      const Sources& sources) {
  const Ints moves = kLinks == 8 ? all(-1) : ((lane_numbers() + y) & 1) == colour;
  const int* const above = nearest_row(in, y - 1);
  const int* const here = row(in, y);
  const int* const below = nearest_row(in, y + 1);
  const int* const dense = sources.dense.data != nullptr ? row(sources.dense, y) : nullptr;
  EACH_REGISTER(x, in.width) {
    Ints change = rounded(
        inflow<kLinks>(above + x, here + x, below + x, links, y * links.east.stride + x, rate), 8);
    if (dense != nullptr) change += load(dense + x);
    store(to + x, limited(load(here + x) + (change & moves)));
  }
  if (sources.row_starts != nullptr) {
    for (int i = sources.row_starts[y]; i < sources.row_starts[y + 1]; ++i) {
      const Landmark mark = sources.landmarks[i];
      const bool its_turn = kLinks == 8 || ((mark.x + y) & 1) == colour;
      to[mark.x] = limited(to[mark.x] + (its_turn ? mark.value * sources.step : 0));
    }
  }
  extend(to, in.width);
}

/// Relaxes -div(D grad u) = sources: over 8 links a Jacobi sweep, and otherwise half a red-black
/// one, which moves the pixels whose x + y has the parity `colour`.
KERNEL(sweep, Rows in, Rows out, int link_count, Links links, int rate, int colour, Sources sources,
       int begin, int end) {
  EACH_ROW(y) {
    if (link_count == 0) sweep_row<0>(in, row(out, y), y, links, rate, colour, sources);
    if (link_count == 4) sweep_row<4>(in, row(out, y), y, links, rate, colour, sources);
    if (link_count == 8) sweep_row<8>(in, row(out, y), y, links, rate, colour, sources);
  }
}
