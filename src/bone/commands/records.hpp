// The keys that the results of the commands on bone share.
#pragma once

#include "job/result_keys.hpp"
#include "voxphys/bone.hpp"

namespace voxphys {

Keys describe(const LabelMaterial& row);
Keys describe(const MaterialAsUsed& material);
Keys describe(const PresetSettings& set);
Keys describe(const PresetRecord& preset);
Keys describe(const EndCapRecord& caps);
/// These keys follow a result's own.
Keys describe(const ModelRecord& model);

}  // namespace voxphys

namespace voxphys::physics::bone {

Key test_key(Test test);
Key axis_key(Axis axis);
Key precision_key(Precision precision);
Key elements_key(const SpecimenRecord& specimen);
Key pieces_key(const SpecimenRecord& specimen);
Key dropped_voxels_key(const SpecimenRecord& specimen);
Key voxel_size_key(const SpecimenRecord& specimen);
Key size_key(const SpecimenRecord& specimen);

}  // namespace voxphys::physics::bone
