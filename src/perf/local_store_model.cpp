#include "perf/local_store_model.hpp"

#include <algorithm>
#include <cmath>

namespace voxphys::perf {
namespace {

/// A core's costs in one precision.
class Core {
 public:
  Core(const Machine& machine, Precision precision)
      : cores(machine.cores),
        real(real_bytes(precision)),
        lanes(machine.lanes(precision)),
        store(machine.local_store_kib * 1024),
        machine_(machine),
        cycle_(1e-9 / machine.clock_ghz),
        issue_(2 * lanes * cores / machine.peak_flops(precision)),
        stall_(precision == Precision::kDouble
                   ? std::min(issue_, machine.double_stall_cycles * cycle_)
                   : 0) {}

  /// Seconds for vector instructions. Loads, stores and shuffles take a cycle each in a pipeline of
  /// their own, unless arithmetic stalls it.
  double compute(double arithmetic, double moves) const {
    return std::max(arithmetic * issue_, arithmetic * stall_ + moves * cycle_);
  }

  /// Each of `active` cores moves `bytes` in so many contiguous pieces. A core waits for each of
  /// its pieces to start, and meanwhile the others can use the channel that all share.
  Traffic transfer(double pieces, double bytes, double active) const {
    const double own = bytes / machine_.bytes_per_second();
    const double waiting = pieces * machine_.latency_seconds() + own;
    const double sharing = machine_.latency_seconds() + active * own;
    return {std::max(waiting, sharing), active * bytes,
            waiting > sharing ? Bound::kLatency : Bound::kMemory};
  }

  /// `real` and `store` are in bytes.
  const double cores, real, lanes, store;

 private:
  const Machine& machine_;
  /// In seconds.
  const double cycle_, issue_, stall_;
};

void keep_faster(std::optional<Prediction>& best, const std::optional<Prediction>& other) {
  if (other && (!best || other->seconds() < best->seconds())) best = other;
}

/// Each core takes whole tiles of the product, and streams a row and a column of tiles past each.
/// Registers hide the loads.
Prediction gemm_with_tile(const Core& core, double n, double tile, MatrixLayout layout) {
  const double across = std::ceil(n / tile);
  const double side = n / across;
  const double rounds = std::ceil(across * across / core.cores);
  const auto move = [&](double tiles) {
    return core.transfer(tiles * (layout == MatrixLayout::kColumn ? side : 1),
                         tiles * side * side * core.real, across * across / rounds);
  };
  Prediction prediction{.tile = tile};
  // The product's own tile comes and goes once in `across` iterations.
  prediction.add_overlapped(rounds * across, core.compute(side * side * side / core.lanes, 0),
                            move(2 + 2 / across));
  // Nothing hides the first transfer.
  Traffic first = move(2);
  first.bytes = 0;
  prediction.add_transfer(first);
  return prediction;
}

Prediction gemm(const Core& core, const KernelTask& task) {
  // Two buffers for each of the three matrices.
  const auto largest = static_cast<std::int64_t>(std::sqrt(core.store / (6 * core.real)));
  if (task.tile) {
    if (*task.tile > largest) {
      throw InputError("six tiles of side {} do not fit in the local store, which holds up to {}",
                       *task.tile, largest);
    }
    return gemm_with_tile(core, task.size, *task.tile, task.layout);
  }
  std::optional<Prediction> best;
  const std::int64_t step = std::min<std::int64_t>(core.lanes, largest);
  for (std::int64_t tile = step; tile <= largest; tile += step) {
    keep_faster(best, gemm_with_tile(core, task.size, tile, task.layout));
  }
  return *best;
}

/// What one core does of a sparse product.
struct SparseShare {
  /// Entries, with each row's part in each panel padded to whole vectors.
  double entries = 0;
  double row_parts = 0;
  /// The columns of the source vector that it needs from each panel.
  std::map<std::int32_t, std::pair<std::int32_t, std::int32_t>> needed = {};

  void add_row(std::span<const std::int32_t> row, std::int32_t panel_width, double lanes) {
    for (auto first = row.begin(); first != row.end();) {
      const std::int32_t panel = *first / panel_width;
      const auto end = std::partition_point(
          first, row.end(), [&](std::int32_t column) { return column / panel_width == panel; });
      entries += lanes * std::ceil((end - first) / lanes);
      ++row_parts;
      auto& [low, high] = needed.try_emplace(panel, *first, end[-1]).first->second;
      low = std::min(low, *first);
      high = std::max(high, end[-1]);
      first = end;
    }
  }
};

/// Half of the store holds a panel of the source vector, which 16 bits index. The entries stream
/// through the other half in two buffers. Cores take runs of rows with equal numbers of entries and
/// rows.
Prediction spmv(const Core& core, const SparsePattern& matrix, double gather_cycles,
                Monitor& monitor) {
  const auto panel_width = static_cast<std::int32_t>(std::min(core.store / 2 / core.real, 65536.0));
  const double entry_bytes = core.real + 2;
  const double row_bytes = 2 * core.real + 4;
  double slowest = 0;
  double max_pieces = 0;
  double bytes = 0;
  double cost = 0;
  std::int64_t row = 0;
  for (double part = 1; row < matrix.rows; ++part) {
    SparseShare share;
    for (; row < matrix.rows && cost < part / core.cores * (matrix.nonzeros + matrix.rows); ++row) {
      if (row % 65536 == 0) monitor.check();
      const auto columns = matrix.row(row);
      share.add_row(columns, panel_width, core.lanes);
      cost += columns.size() + 1;
    }
    const double streamed = share.entries * entry_bytes + share.row_parts * row_bytes;
    bytes += streamed;
    for (const auto& [panel, range] : share.needed) {
      bytes += (range.second - range.first + 1) * core.real;
    }
    max_pieces = std::max(max_pieces, share.needed.size() + std::ceil(streamed / core.store * 4));
    const double sums = share.entries / core.lanes + share.row_parts * std::log2(core.lanes);
    slowest = std::max(slowest, core.compute(sums, share.entries * gather_cycles));
  }
  Prediction prediction{.panel_columns = panel_width};
  prediction.add_overlapped(1, slowest, core.transfer(max_pieces, bytes / core.cores, core.cores));
  return prediction;
}

/// One trip through the cube, cut into `cuts` parts along x and into strips along y. A strip's
/// planes pass through a queue of three for the input and for each time step, and each step loses a
/// rim of one point.
std::optional<Prediction> stencil_trip(const Core& core, double n, double skew, double cuts) {
  const double width = n / cuts;
  const double x_rim = cuts > 1 ? 2 : 0;
  const double max_rows =
      std::floor(core.store / (3 * (skew + 1) * (width + x_rim * skew) * core.real) - skew);
  if (max_rows < 1) return std::nullopt;
  const double rounds = std::ceil(cuts * std::ceil(n / max_rows) / core.cores);
  const double rows = std::max(1.0, n * cuts / (rounds * core.cores));
  const auto points = [&](double steps_left) {
    return (width + x_rim * steps_left) * (rows + 2 * steps_left);
  };
  double vectors = 0;
  for (int left = 0; left < skew; ++left) vectors += points(left) / core.lanes;
  // Five sums, a product and a multiply-add; five loads, two shuffles and a store.
  const double compute = core.compute(7 * vectors, 8 * vectors);
  Prediction trip;
  trip.add_overlapped(
      rounds * (n + 2 * skew), compute,
      core.transfer(cuts > 1 ? 2 * (rows + skew) : 2, (points(skew) + points(0)) * core.real,
                    std::min(core.cores, n * cuts)));
  return trip;
}

std::optional<Prediction> stencil_with_skew(const Core& core, const KernelTask& task,
                                            std::int64_t skew) {
  Prediction prediction{.skew = skew};
  for (const auto& [trips, steps] :
       {std::pair<std::int64_t, std::int64_t>{task.steps / skew, skew}, {1, task.steps % skew}}) {
    if (steps == 0) continue;
    std::optional<Prediction> best;
    for (std::int64_t cuts = 1; cuts <= task.size; cuts *= 2) {
      keep_faster(best, stencil_trip(core, task.size, steps, cuts));
    }
    if (!best) return std::nullopt;
    prediction.add(trips, *best);
  }
  return prediction;
}

Prediction stencil(const Core& core, const KernelTask& task) {
  constexpr std::int64_t kDeepest = 16;
  std::optional<Prediction> best;
  const std::int64_t last = std::min(task.steps, task.skew.value_or(kDeepest));
  for (std::int64_t skew = task.skew ? last : 1; skew <= last; ++skew) {
    keep_faster(best, stencil_with_skew(core, task, skew));
  }
  if (!best) throw InputError("the stencil's planes do not fit in the local store at that `skew`");
  return *best;
}

/// Radix 2 on so many points of transforms of this length. A butterfly is a complex product of four
/// instructions and four sums, with six loads and four stores.
double butterflies(const Core& core, double points, double length) {
  const double vectors = points / 2 * std::log2(length) / core.lanes;
  return core.compute(8 * vectors, 10 * vectors);
}

/// A complex product on each point.
double twiddles(const Core& core, double points) {
  return core.compute(4 * points / core.lanes, 6 * points / core.lanes);
}

/// Twice: transform all rows, two buffers of them at a time, and transpose the array in memory.
Prediction fft_by_rows(const Core& core, double side) {
  const double point = 2 * core.real;
  // Two buffers in, two out, and the roots of unity.
  if (4.5 * side * point > core.store) {
    throw InputError("a row of {:.0f} points does not fit in the local store", side);
  }
  const double active = std::min(core.cores, side);
  const double tile = std::min(side, std::floor(std::sqrt(core.store / (4 * point))));
  Prediction prediction;
  prediction.add_overlapped(2 * side / active, butterflies(core, side, side),
                            core.transfer(2, 2 * side * point, active));
  prediction.add_overlapped(2 * side * side / (tile * tile * active), 0,
                            core.transfer(2 * tile, 2 * tile * tile * point, active));
  return prediction;
}

/// The cores load the points and the roots of unity, transform, multiply, trade points with each
/// other, transform again and store. No step hides another. A transform that the stores cannot hold
/// runs as a square one.
Prediction fft(const Core& core, double n) {
  const double points = n / core.cores;
  const double bytes = points * 2 * core.real;
  Prediction prediction;
  if (2 * bytes > core.store) {
    prediction = fft_by_rows(core, std::sqrt(n));
  } else {
    prediction.add_transfer(core.transfer(2, 2 * bytes, core.cores));
    prediction.add_compute(butterflies(core, points, n));
    // On the chip, each core has a channel of its own.
    Traffic trade = core.transfer(core.cores - 1, bytes, 1);
    trade.bytes = 0;
    prediction.add_transfer(trade);
    prediction.add_transfer(core.transfer(1, bytes, core.cores));
  }
  prediction.add_compute(twiddles(core, points));
  return prediction;
}

}  // namespace

Prediction predict_with_local_store(const KernelTask& task, const Machine& machine,
                                    Monitor& monitor) {
  const Core core(machine, task.precision);
  switch (task.kernel) {
    case KernelKind::kGemm:
      return gemm(core, task);
    case KernelKind::kSpmv:
    case KernelKind::kEllpack:
      return spmv(core, task.matrix, machine.gather_cycles, monitor);
    case KernelKind::kStencil:
      return stencil(core, task);
    case KernelKind::kFft:
      return fft(core, task.size);
    default:
      return fft_by_rows(core, task.size);
  }
}

}  // namespace voxphys::perf
