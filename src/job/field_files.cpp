#include "job/field_files.hpp"

#include "core/memory.hpp"
#include "engine/grid/transport.hpp"
#include "image/slabs.hpp"
#include "io/scan/formats.hpp"
#include "io/vtk/vtk_cells.hpp"

namespace voxphys {
namespace {

using Pair = std::array<int, 2>;
constexpr std::array<Pair, 6> kOurPairs{{{0, 0}, {1, 1}, {2, 2}, {1, 2}, {2, 0}, {0, 1}}};
constexpr std::array<Pair, 6> kParaViewPairs{{{0, 0}, {1, 1}, {2, 2}, {0, 1}, {1, 2}, {0, 2}}};

std::vector<std::string> component_names(Field::Kind kind, const std::array<Pair, 6>& pairs) {
  if (kind == Field::kScalar) return {};
  if (kind == Field::kVector) return {"x", "y", "z"};
  std::vector<std::string> names;
  names.reserve(pairs.size());
  for (const auto& [i, j] : pairs) names.push_back({"xyz"[i], "xyz"[j]});
  return names;
}

int component_count(Field::Kind kind) {
  return kind == Field::kScalar ? 1 : kind == Field::kVector ? 3 : 6;
}

/// The factor on our component `from` in ParaView's component `to`, which lies along the axes of
/// the patient and never has engineering shear.
double turning_factor(Field::Kind kind, const Geometry& geometry, int from, int to) {
  const auto& axes = geometry.axes;
  if (kind == Field::kScalar) return 1;
  if (kind == Field::kVector) return axes[from][to];
  const auto [a, b] = kOurPairs[from];
  const auto [i, j] = kParaViewPairs[to];
  const double both = axes[a][i] * axes[b][j] + axes[b][i] * axes[a][j];
  return a == b || kind == Field::kEngineeringTensor ? both / 2 : both;
}

Array<float> turned(const Field& field, const Geometry& geometry, int to) {
  Array<float> sum;
  for (int from = 0; from < component_count(field.kind); ++from) {
    const double factor = turning_factor(field.kind, geometry, from, to);
    if (factor == 0) continue;
    const Array<float> values = field.values(from);
    sum.resize(values.size(), 0);
    parallel_each(std::ssize(sum), [&](std::int64_t cell) { sum[cell] += factor * values[cell]; });
  }
  return sum;
}

void write_for_paraview(const std::vector<Field>& fields, const FieldCells& cells,
                        const std::string& stem, JobRun& run) {
  std::optional<VtkCells> file;
  if (OutputFolder* folder = run.folder()) {
    std::vector<CellField> names;
    names.reserve(fields.size());
    for (const Field& field : fields) {
      names.push_back({field.name, component_names(field.kind, kParaViewPairs)});
    }
    file.emplace(folder->file(stem + ".vtu"), cells.mask, cells.geometry, names);
  }
  for (std::size_t i = 0; i < fields.size(); ++i) {
    for (int component = 0; component < component_count(fields[i].kind); ++component) {
      cells.write(turned(fields[i], cells.geometry, component),
                  file ? file->sink(i, component).get() : nullptr);
    }
  }
  if (file) file->finish();
}

void write_volumes(const Field& field, const std::string& format, const FieldCells& cells,
                   JobRun& run) {
  const std::vector<std::string> components = component_names(field.kind, kOurPairs);
  for (int component = 0; component < component_count(field.kind); ++component) {
    std::unique_ptr<VolumeSink> sink;
    if (OutputFolder* folder = run.folder()) {
      const std::string name = field.name + (components.empty() ? "" : "_" + components[component]);
      sink = create_volume(folder->file(fmt::format("{}.{}", name, format)),
                           {cells.geometry, VoxelType::kFloat32, {}});
    }
    cells.write(field.values(component), sink.get());
  }
}

class MemorySink final : public VolumeSink {
 public:
  explicit MemorySink(float* values) : next_(reinterpret_cast<std::byte*>(values)) {}

  void write(std::span<const std::byte> slab) override {
    parallel_copy(slab, next_);
    next_ += slab.size();
  }
  void finish() override {}

 private:
  std::byte* next_;
};

FieldVolume volume_of(const Field& field, const FieldCells& cells) {
  const Geometry& geometry = cells.geometry;
  FieldVolume volume{field.name, component_count(field.kind), {}};
  require_memory(1.0 * sizeof(float) * volume.components * geometry.voxels(),
                 "The field " + field.name, "Write it to a folder with --out.");
  volume.values.resize(volume.components * geometry.voxels());
  MemorySink sink(volume.values.data());
  for (int component = 0; component < volume.components; ++component) {
    cells.write(field.values(component), &sink);
  }
  return volume;
}

void write_packed(const Mask& mask, std::span<const float> values, VolumeSink& sink,
                  Monitor& monitor) {
  const Index3& shape = mask.shape();
  const std::int64_t area = shape[0] * shape[1];
  const std::int64_t depth = slab_depth(sizeof(float) * area);
  std::vector<std::int64_t> starts{0};
  for (std::int64_t z = 0; z < shape[2]; ++z) starts.push_back(starts[z] + mask.count_in_slice(z));
  Array<float> slab;
  for (std::int64_t z = 0; z < shape[2]; z += depth) {
    monitor.step("writing", 1.0 * z / shape[2]);
    slab.resize(std::min(depth, shape[2] - z) * area);
    parallel_for(std::ssize(slab) / area, [&](std::int64_t slice) {
      float* out = &slab[slice * area];
      std::fill_n(out, area, 0.0F);
      const float* next = values.data() + starts[z + slice];
      mask.for_each_in_slice(
          z + slice, [&](std::int64_t x, std::int64_t y) { out[y * shape[0] + x] = *next++; });
    });
    sink.write(std::as_bytes(std::span(slab)));
  }
  sink.finish();
}

}  // namespace

FieldCells packed_cells(const Mask& mask, const Geometry& geometry, JobRun& run) {
  return {mask, geometry, [&](std::span<const float> values, VolumeSink* sink) {
            if (sink != nullptr) write_packed(mask, values, *sink, run.monitor());
          }};
}

const std::vector<std::string>& field_formats() {
  static const std::vector<std::string> kFormats{"nii.gz", "nii", "mha", "nrrd", "tif", "vtu"};
  return kFormats;
}

Option field_format_option(std::string& format) {
  Option named = option("field_format", format, "",
                        "Their format. vtu is one file of the model's voxels, for ParaView");
  named.choices = field_formats();
  return named;
}

void keep_fields(const std::vector<Field>& fields, const FieldCells& cells, Fields& memory) {
  memory.geometry = cells.geometry;
  for (const Field& field : fields) memory.volumes.push_back(volume_of(field, cells));
}

Option fields_option(std::vector<std::string>& fields, std::vector<std::string> offers,
                     std::string help) {
  Option named = option("fields", fields, "", std::move(help));
  named.choices = std::move(offers);
  named.choices.insert(named.choices.end(), {"all", "none"});
  return named;
}

bool is_chosen(const std::vector<std::string>& fields, std::string_view field) {
  return std::ranges::count(fields, field) + std::ranges::count(fields, "all") > 0;
}

void write_fields(const std::vector<Field>& fields, const std::string& format,
                  const FieldCells& cells, JobRun& run, const std::string& stem) {
  if (!run.gives_fields() || fields.empty()) return;
  if (Fields* memory = run.memory()) {
    keep_fields(fields, cells, *memory);
  }
  if (run.writes() && format == "vtu") {
    write_for_paraview(fields, cells, stem, run);
  } else if (run.writes()) {
    for (const Field& field : fields) write_volumes(field, format, cells, run);
  }
  run.end_stage("write");
}

void write_fields(const std::vector<Field>& fields, const std::string& format,
                  const VoxelGrid& grid, const Mask& cells, const Geometry& geometry, JobRun& run) {
  const auto write = [&](std::span<const float> values, VolumeSink* sink) {
    write_cells(grid, values, geometry.shape, sink, run.ranks(), run.monitor());
  };
  write_fields(fields, format, {cells, geometry, write}, run);
}

}  // namespace voxphys
