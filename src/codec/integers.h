// Registers of 32-bit integers. Every operation is exact, so their width changes no result.
#pragma once

#include "codec/layout.h"

using Ints [[gnu::vector_size(4 * kLanes)]] = int;

INLINE Ints load(const int* from) {
  Ints value;
  __builtin_memcpy(&value, from, sizeof(value));
  return value;
}

INLINE void store(int* to, Ints value) {
  __builtin_memcpy(to, &value, sizeof(value));
}

INLINE Ints all(int value) {
  return Ints{} + value;
}

INLINE Ints lane_numbers() {
  static constexpr int kNumbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(kNumbers);
}

template <class T>
INLINE T within(T value, int low, int high) {
  const T lowest = T{} + low;
  const T highest = T{} + high;
  value = value < lowest ? lowest : value;
  return value > highest ? highest : value;
}

template <class T>
INLINE T limited(T value) {
  return within(value, -kLimit, kLimit);
}

/// Divides by 2^bits, and rounds halves up.
INLINE Ints rounded(Ints value, int bits) {
  return (value + (1 << bits >> 1)) >> bits;
}

INLINE Ints magnitude(Ints value) {
  return value < 0 ? -value : value;
}

/// Integer division of positive values. A double holds the quotient too closely to round across.
INLINE Ints quotient(int dividend, Ints divisor) {
  using Doubles [[gnu::vector_size(8 * kLanes)]] = double;
  return __builtin_convertvector(
      static_cast<double>(dividend) / __builtin_convertvector(divisor, Doubles), Ints);
}

/// Lane i of the result is lane `kFrom(i)` of the two registers in a row.
template <auto kFrom, class Vector>
INLINE Vector picked(Vector first, Vector second) {
  return [&]<int... kLane>(std::integer_sequence<int, kLane...>) {
    return __builtin_shufflevector(first, second, kFrom(kLane)...);
  }(std::make_integer_sequence<int, sizeof(Vector) / 4>{});
}

template <int kHalf>
constexpr int zipped_lane(int lane) {
  return lane % 2 * kLanes + kHalf * kLanes / 2 + lane / 2;
}

template <int kParity>
constexpr int alternate_lane(int lane) {
  return 2 * lane + kParity;
}

/// Every other value from `from` on.
INLINE Ints load_alternate(const int* from) {
  return picked<alternate_lane<0>>(load(from), load(from + kLanes));
}

INLINE int* row(Rows rows, int y) {
  return rows.data + (y - rows.top) * rows.stride;
}

/// The row of the picture that is nearest to y.
INLINE const int* nearest_row(Rows rows, int y) {
  return row(rows, within(y, 0, rows.height - 1));
}

/// Repeats a row's first and last value through its margins.
INLINE void extend(int* values, int width) {
  const Ints first = all(values[0]);
  const Ints last = all(values[width - 1]);
  for (int x = 0; x < kMargin; x += kLanes) {
    store(values - kMargin + x, first);
    store(values + width + x, last);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the variable is declared here
#define EACH_ROW(y) for (int y = begin; y < end; ++y)
#define EACH_REGISTER(x, width) for (int x = 0; x < (width); x += kLanes)
// NOLINTEND(bugprone-macro-parentheses)
