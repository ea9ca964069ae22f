#include "bone/commands/records.hpp"

#include "bone/setup/loading.hpp"

namespace voxphys {

Keys describe(const LabelMaterial& row) {
  return Keys{key("label", row.label, "", "The label"),
              key("name", row.name, "", "Its name in the table").when(!row.name.empty())} +
         when(!row.is_orthotropic,
              {key("modulus_MPa", row.moduli[0], "MPa", "Young's modulus, if it is isotropic"),
               key("poisson", row.poisson_ratios[0], "", "Poisson's ratio, if it is isotropic")}) +
         when(
             row.is_orthotropic,
             {key("moduli_MPa", row.moduli, "MPa", "Young's moduli along x, y and z"),
              key("shear_moduli_MPa", row.shear_moduli, "MPa", "The shear moduli of yz, zx and xy"),
              key("poisson_ratios", row.poisson_ratios, "", "Poisson's ratios of yz, zx and xy")});
}

Keys describe(const MaterialAsUsed& material) {
  return {
      key("law", material.law, "", "The formula for the modulus"),
      key("density", material.density, "", "The formula for the density"),
      key("modulus_floor_MPa", material.modulus_floor, "MPa", "The least modulus of the law"),
      key("modulus_MPa", material.modulus, "MPa", "Young's modulus of all bone"),
      key("largest_modulus_MPa", material.largest_modulus, "MPa", "That of the stiffest voxel"),
      key("poisson", material.poisson, "", "Poisson's ratio"),
      key("table", material.table, "", "The material of each label").when(!material.table.empty()),
  };
}

Keys describe(const PresetSettings& set) {
  return {
      key("modulus", set.modulus, "", "Young's modulus in MPa"),
      key("density_law", set.density_law, "", "The density law").when(!set.density_law.empty()),
      key("ash", set.ash, "", "The conversion to ash density").when(!set.ash.empty()),
      key("modulus_floor", set.modulus_floor, "", "The least modulus in MPa"),
      key("end_caps", set.end_caps, "", "Whether it added end caps").when(set.end_caps),
      key("test", physics::bone::name_of_test(set.test.value_or(Test::kAxial)), "", "The test")
          .when(set.test.has_value()),
  };
}

Keys describe(const PresetRecord& preset) {
  return {key("name", preset.name, "", "The preset's name"),
          key("source", preset.source, "", "Where it was published"),
          key("set", preset.set, "", "The options to which it gave a value")};
}

Keys describe(const EndCapRecord& caps) {
  return {
      key("modulus_MPa", caps.modulus, "MPa", "Their Young's modulus"),
      key("poisson", caps.poisson, "", "Their Poisson's ratio"),
      key("thickness_mm", caps.thickness, "mm", "Their greatest thickness, in whole voxels"),
      key("depth_mm", caps.depth, "mm", "How far they reach in, past the bone's tips"),
      key("contact_bottom_mm2", caps.contact_bottom, "mm2", "The area on which the bottom rests"),
      key("contact_top_mm2", caps.contact_top, "mm2", "The area on which the top rests"),
      key("voxels", caps.voxels, "", "The voxels of both caps"),
      key("cut_voxels", caps.cut_voxels, "", "The bone that was cut off at their outer faces"),
  };
}

Keys describe(const ModelRecord& model) {
  Named<Vector3> axes;
  for (int i = 0; model.model_axes && i < 3; ++i) {
    axes.emplace_back(std::string(1, "xyz"[i]), (*model.model_axes)[i]);
  }
  return {
      key("preset", model.preset, "", "The published protocol that was followed").on_model(),
      key("material", model.material, "", "The material as it was used").on_model(),
      key("shaft_end", model.shaft_end, "", "The face at which a sideways fall holds the shaft")
          .on_model(),
      key("model_axes", axes, "", "The axes of a turned model, in patient coordinates")
          .when(!axes.empty())
          .on_model(),
      key("end_caps", model.end_caps, "", "The end caps as they were built").on_model(),
      key("height_mm", model.height, "mm", "The height that was tested")
          .on_model()
          .detail_if(model.trimmed_slices == 0),
      key("trimmed_slices", model.trimmed_slices, "", "The partial slices taken off both ends")
          .on_model()
          .detail_if(model.trimmed_slices == 0),
  };
}

}  // namespace voxphys

namespace voxphys::physics::bone {

Key test_key(Test test) {
  return key("test", name_of_test(test), "", "The mechanical test");
}

Key axis_key(Axis axis) {
  return key("axis", std::string(1, "xyz"[static_cast<int>(axis)]), "", "The axis of the test");
}

Key precision_key(Precision precision) {
  const std::string name = precision == Precision::kSingle ? "mixed" : "double";
  return key("precision", name, "", "The arithmetic of the solver: mixed or double").stored();
}

Key elements_key(const SpecimenRecord& specimen) {
  return key("elements", specimen.voxels, "", "The voxels in the model").on_model();
}

Key pieces_key(const SpecimenRecord& specimen) {
  // A reader who expected one bone must not overlook that several were tested together.
  const char* what = specimen.pieces > 1 ? "separate bones" : "";
  return key("pieces", specimen.pieces, what, "The connected pieces of the model")
      .on_model()
      .detail_if(specimen.pieces == 1);
}

Key dropped_voxels_key(const SpecimenRecord& specimen) {
  return key("dropped_voxels", specimen.dropped_voxels, "", "The bone that is not in the model")
      .on_model();
}

Key voxel_size_key(const SpecimenRecord& specimen) {
  return key("voxel_size_mm", specimen.voxel_size, "mm", "The sides of an element").on_model();
}

Key size_key(const SpecimenRecord& specimen) {
  return key("size_mm", specimen.size, "mm", "The sides of the model's box").on_model();
}

}  // namespace voxphys::physics::bone
