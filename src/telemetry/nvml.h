#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/result.h"
#include "model/node.h"
#include "nvml/api.h"

namespace drover::telemetry {

/// NVIDIA's management library, loaded when asked for, since it comes with the driver.
class Nvml {
 public:
  /// NotFound if no driver is installed.
  static Result<std::shared_ptr<Nvml>> load();

  /// In order of index. A GPU that does not answer is left out, and named in `problems`.
  [[nodiscard]] const std::vector<Gpu>& gpus() const { return gpus_; }
  [[nodiscard]] const std::vector<std::string>& problems() const { return problems_; }

  /// Whether any process computes on it. One that only draws, such as a desktop, does not count.
  [[nodiscard]] bool is_in_use(int index) const;

 private:
  explicit Nvml(nvml::Library library) : library_(library) {}

  [[nodiscard]] Result<> check(nvml::Status status) const;
  Result<> add_gpu(unsigned index);

  nvml::Library library_;
  std::vector<Gpu> gpus_;
  std::map<int, nvml::Device> devices_;
  std::vector<std::string> problems_;
};

}  // namespace drover::telemetry
