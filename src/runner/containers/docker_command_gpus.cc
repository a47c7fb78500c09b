#include "runner/containers/docker_command_gpus.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace drover::runner::containers::docker_command {
namespace {

constexpr std::string_view cdi_prefix = "nvidia.com/gpu=";
constexpr std::string_view choosing_variable = "NVIDIA_VISIBLE_DEVICES";

/// What --gpus says.
struct Request {
  std::optional<std::int64_t> count;  ///< -1 for all.
  Words devices;
  Words capabilities;
};

Result<Request> read_request(std::string text) {
  const std::string asked = text;
  std::erase_if(text, [](char c) { return c == '"' || c == '\''; });
  Request request;
  std::string_view key = "count";
  for (std::string_view value : split(text, ',')) {
    if (const std::size_t equals = value.find('='); equals != std::string_view::npos) {
      key = value.substr(0, equals);
      value.remove_prefix(equals + 1);
    } else if (key != "device" && (value == "all" || parse_integer(value))) {
      key = "count";
    }
    const auto count = value == "all" ? -1 : parse_integer(value).value_or(-2);
    if (key == "count" && count >= -1 && !request.count && request.devices.empty()) {
      request.count = count;
    } else if (key == "device" && !request.count) {
      request.devices.emplace_back(trim(value));
    } else if (key == "capabilities") {
      if (value != "gpu") request.capabilities.emplace_back(value);
    } else if (key != "driver" || value != "nvidia") {
      return fail(ErrorCode::Invalid, "cannot read --gpus " + quote(asked),
                  "write --gpus all, --gpus 2 or --gpus device=0,1");
    }
  }
  return request;
}

/// Gathers places in the list of the pod's GPUs.
class Choice {
 public:
  Choice(const Gpus& own, std::string_view visible) : own_(own), visible_(visible) {}

  Result<> add_first(std::int64_t count, std::string_view asker) {
    if (count > std::ssize(own_) || (count < 0 && own_.empty())) {
      return fail(ErrorCode::Invalid,
                  formatted("{} asks for {}, but this workload has {}", printable(asker),
                            count < 0 ? "GPUs" : count_of(count, "GPU"),
                            own_.empty() ? "none" : std::to_string(own_.size())),
                  "submit it with --gpus N, or resources.gpus in the spec");
    }
    for (std::int64_t place = 0; place < (count < 0 ? std::ssize(own_) : count); ++place) {
      places_.insert(static_cast<std::size_t>(place));
    }
    return {};
  }

  Result<> add_named(std::string_view list, std::string_view asker) {
    if (own_.empty() || list == "all" || list == visible_) return add_first(-1, asker);
    for (const std::string_view name : split(list, ',')) {
      const auto by_uuid = std::ranges::find(own_, name, &protocol::GrantedGpu::uuid);
      const std::int64_t place =
          name.empty() ? -1 : parse_integer(name).value_or(by_uuid - own_.begin());
      if (place < 0 || place >= std::ssize(own_)) {
        return fail(ErrorCode::Invalid,
                    formatted("{} names the GPU {}, which this workload does not have",
                              printable(asker), quote(name)),
                    formatted("it has {}, numbered from 0", count_of(std::ssize(own_), "GPU")));
      }
      places_.insert(static_cast<std::size_t>(place));
    }
    return {};
  }

  [[nodiscard]] Gpus chosen() const {
    Gpus gpus;
    gpus.reserve(places_.size());
    for (const std::size_t place : places_) gpus.push_back(own_[place]);
    return gpus;
  }

 private:
  const Gpus& own_;
  std::string_view visible_;
  std::set<std::size_t> places_;
};

}  // namespace

Result<Gpus> take_gpus(Options& options, const Gpus& own, std::string_view visible) {
  Choice choice(own, visible);
  Options kept;
  bool has_chosen = false;
  bool has_nvidia_runtime = false;
  std::string by_variable = "all";  // As in NVIDIA's images.
  for (Option& option : options) {
    const std::string value = option.value.value_or("");
    const std::string asker = formatted("--{} {}", option.name, value);
    const std::string variable = option.name == "env" ? value.substr(0, value.find('=')) : "";
    if (option.name == "gpus") {
      const Request request = TRY(read_request(value));
      TRY(request.devices.empty() ? choice.add_first(request.count.value_or(1), asker)
                                  : choice.add_named(join(request.devices, ","), asker));
      if (!request.capabilities.empty()) {
        kept.push_back({"env", "NVIDIA_DRIVER_CAPABILITIES=" + join(request.capabilities, ",")});
      }
      has_chosen = true;
    } else if (option.name == "device" && value.starts_with(cdi_prefix)) {
      TRY(choice.add_named(value.substr(cdi_prefix.size()), asker));
      has_chosen = true;
    } else if (option.name == "runtime" && value == "nvidia") {
      has_nvidia_runtime = true;
    } else if (variable == choosing_variable) {
      if (value != variable) by_variable = value.substr(variable.size() + 1);
    } else if (variable != "CUDA_VISIBLE_DEVICES" ||
               (value != variable && value.substr(variable.size() + 1) != visible)) {
      // The host's numbers would be wrong in a container, which has only its own GPUs.
      kept.push_back(std::move(option));
    }
  }
  if (has_nvidia_runtime && !has_chosen && !by_variable.empty() &&
      !is_among(by_variable, "none void")) {
    TRY(choice.add_named(by_variable,
                         by_variable == "all" ? "--runtime nvidia" : choosing_variable));
  }
  options = std::move(kept);
  return choice.chosen();
}

}  // namespace drover::runner::containers::docker_command
