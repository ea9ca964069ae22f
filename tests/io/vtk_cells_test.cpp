#include "io/vtk/vtk_cells.hpp"

#include <gtest/gtest.h>

#include "io/vtk/vtk_mesh.hpp"
#include "io/vtk/vtk_series.hpp"
#include "scratch_folder.hpp"

namespace voxphys {
namespace {

/// The values of the appended array of that name.
template <class T = float>
std::vector<T> array_in(const std::string& file, const std::string& name) {
  const std::size_t offset = file.find("offset=\"", file.find("Name=\"" + name + '"')) + 8;
  const std::size_t start = file.find("\n_") + 2 + std::stoul(file.substr(offset, 20));
  std::vector<T> values(load_at<std::uint64_t>(file, start) / sizeof(T));
  std::memcpy(values.data(), &file[start + 8], values.size() * sizeof(T));
  return values;
}

TEST(VtkCells, InterleavesComponentsWhateverTheOrderOfWriting) {
  const ScratchFolder scratch;
  Mask cells({2, 1, 3});
  cells.set(1, 0, 0);
  cells.set_run(0, 2, 0, 2);
  VtkCells file(scratch / "out.vtu", cells, {cells.shape(), {}}, {{"s"}, {"v", {"x", "y"}}});
  const auto write = [](VolumeSink& sink, const std::vector<float>& slab) {
    sink.write(std::as_bytes(std::span(slab)));
  };
  const auto s = file.sink(0);
  const auto x = file.sink(1, 0);
  const auto y = file.sink(1, 1);
  write(*y, {10, 11});
  write(*x, {0, 1, 2, 3, 4, 5});
  write(*s, {20, 21, 22, 23, 24, 25});
  write(*y, {12, 13, 14, 15});
  s->finish();
  x->finish();
  EXPECT_THROW(file.finish(), std::logic_error);
  EXPECT_FALSE(exists(scratch / "out.vtu"));
  y->finish();
  file.finish();
  const std::string bytes = InputFile(scratch / "out.vtu").head(INT32_MAX);
  EXPECT_EQ(array_in(bytes, "s"), (std::vector<float>{21, 24, 25}));
  EXPECT_EQ(array_in(bytes, "v"), (std::vector<float>{1, 11, 4, 14, 5, 15}));
}

TEST(VtkMesh, MixesCellTypesAndKeepsNamesAsText) {
  const ScratchFolder scratch;
  const std::vector<Vector3> points{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  const std::vector<std::int32_t> corners{0, 1, 2, 3, 0, 1, 2};
  const std::vector types{VtkCellType::kTetrahedron, VtkCellType::kTriangle};
  const std::vector<double> heat{1, 2, 3, 4};
  const std::vector<std::int32_t> ids{7, 9};
  VtkMesh mesh{points, corners, types, {{"a<b", std::span(heat)}}, {{"id", std::span(ids)}}};
  write_vtk_mesh(scratch / "out.vtu", mesh);
  const std::string bytes = InputFile(scratch / "out.vtu").head(INT32_MAX);
  EXPECT_EQ(array_in<std::int64_t>(bytes, "offsets"), (std::vector<std::int64_t>{4, 7}));
  EXPECT_EQ(array_in<double>(bytes, "a&#60;b"), heat);
  EXPECT_EQ(array_in<std::int32_t>(bytes, "id"), ids);
  mesh.cell_fields = mesh.point_fields;
  EXPECT_THROW(write_vtk_mesh(scratch / "bad.vtu", mesh), std::logic_error);
}

TEST(VtkSeries, ListsTimesWithoutRounding) {
  const ScratchFolder scratch;
  write_vtk_series(scratch / "out.pvd", {{1000.000125, "a&b.vtu"}});
  EXPECT_NE(InputFile(scratch / "out.pvd")
                .head(INT32_MAX)
                .find(R"(timestep="1000.000125" part="0" file="a&#38;b.vtu")"),
            std::string::npos);
}

}  // namespace
}  // namespace voxphys
