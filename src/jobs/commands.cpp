#include "jobs/bench.hpp"
#include "jobs/bone.hpp"
#include "jobs/codec.hpp"
#include "jobs/convert.hpp"
#include "jobs/devices.hpp"
#include "jobs/export.hpp"
#include "jobs/flow.hpp"
#include "jobs/heat.hpp"
#include "jobs/homogenize.hpp"
#include "jobs/info.hpp"
#include "jobs/inpaint.hpp"
#include "jobs/job.hpp"
#include "jobs/load_history.hpp"
#include "jobs/model.hpp"
#include "jobs/parosol.hpp"
#include "jobs/permeability.hpp"
#include "jobs/phantom.hpp"
#include "jobs/plasticity.hpp"
#include "jobs/potential.hpp"

namespace voxphys {

const std::vector<Command>& commands() {
  static const std::vector<Command> kCommands{
      bone_command(),      plasticity_command(), homogenize_command(),   load_history_command(),
      parosol_command(),   flow_command(),       permeability_command(), heat_command(),
      potential_command(), encode_command(),     decode_command(),       inpaint_command(),
      export_command(),    info_command(),       convert_command(),      phantom_command(),
      devices_command(),   bench_command(),      model_command(),
  };
  return kCommands;
}

}  // namespace voxphys
