#include "bone/commands/commands.hpp"
#include "app/case.hpp"
#include "codec/commands/codec.hpp"
#include "codec/commands/inpaint.hpp"
#include "flow/commands/flow.hpp"
#include "flow/commands/permeability.hpp"
#include "heat/commands/heat.hpp"
#include "perf/commands/bench.hpp"
#include "perf/commands/devices.hpp"
#include "perf/commands/model.hpp"
#include "potential/commands/potential.hpp"
#include "scan/commands/convert.hpp"
#include "scan/commands/info.hpp"
#include "scan/commands/phantom.hpp"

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
