#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/result.h"
#include "model/node.h"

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
  explicit Nvml(void* library) : library_(library) {}

  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const;
  [[nodiscard]] Result<> check(int status) const;
  Result<> add_gpu(unsigned index);

  void* library_;
  std::vector<Gpu> gpus_;
  std::map<int, void*> devices_;
  std::vector<std::string> problems_;
};

}  // namespace drover::telemetry
