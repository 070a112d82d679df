#include <exception>
#include <iostream>

#include <kernpick/context.hpp>
#include <kernpick/device.hpp>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/progress.hpp"
#include "cli/text.hpp"

namespace kernpick::cli {

bool devices_command(const Request& request) {
  const std::vector<DeviceInfo> infos = devices();
  if (infos.empty()) const Context none{request.options};  // throws, and says what to install

  bool all_measured = true;
  std::vector<MeasuredDevice> measured;
  for (std::size_t index = 0; index < infos.size(); ++index) {
    MeasuredDevice& device = measured.emplace_back(MeasuredDevice{.info = infos[index]});
    Options options = request.options;
    options.device = std::to_string(index);
    show_progress("measuring " + device.info.name);
    try {
      device.limits = Context{options}.limits();
    } catch (const std::exception& error) {
      device.error = error.what();
      all_measured = false;
    }
    clear_progress();
    if (!request.json) std::cout << index << ": " << device_text(device) << std::flush;
  }
  if (request.json) std::cout << to_json(measured);
  return all_measured;
}

}  // namespace kernpick::cli
