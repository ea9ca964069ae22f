// The standard tests between two ends. docs/bone.md defines them.
#pragma once

#include <memory>

#include "bone/elastic/analysis.hpp"

namespace voxphys::physics::bone {

/// Directions across the test count from the next axis after its own, towards the one after that.
struct TestSetup {
  Test test = Test::kAxial;
  int axis = 2;
  /// In radians: the way that shear moves the top, and the neutral axis of bending.
  double direction = 0;
  /// The ends are the surfaces that can be seen along the axis, down to so many voxels.
  std::int64_t end_depth = 0;
  /// For a sideways fall: the nodes that are held across the axis.
  std::function<bool(const Index3&)> on_shaft_end = {};
};

/// Which nodes the two platens hold.
class Platens {
 public:
  enum End { kBottom, kTop, kNeither };

  Platens(const Model& model, int axis, std::int64_t depth);

  End end_of(const Index3& node) const {
    const std::int64_t height = node[axis_];
    if (height > box_.low[axis_] + depth_ && height < box_.high[axis_] - depth_) return kNeither;
    if (depth_ == 0) return height == box_.low[axis_] ? kBottom : kTop;
    return find_uneven(node);
  }

 private:
  End find_uneven(const Index3& node) const;

  Box box_;
  int axis_;
  std::int64_t depth_;
  /// For each column of voxels, the height of the nodes on its lowest and highest face, or -1.
  std::vector<std::array<std::int32_t, 2>> surfaces_;
};

struct MechanicalTest {
  /// At a strain of 1, or an angle of 1 radian.
  LoadCase load;
  std::shared_ptr<const Platens> platens;
  /// The prescribed displacement in mm, or the angle, between the ends at that amplitude.
  double end_motion;
};

MechanicalTest mechanical_test(const Model& model, const TestSetup& setup);

}  // namespace voxphys::physics::bone
