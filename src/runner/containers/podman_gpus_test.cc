#include "runner/containers/podman_gpus.h"

#include <gtest/gtest.h>

namespace drover::runner::containers {
namespace {

using Words = std::vector<std::string>;

constexpr auto cdi_file = R"(---
cdiVersion: 0.7.0
devices:
- containerEdits: {}
  name: "4"
- name: "5"
- name: GPU-five
kind: nvidia.com/gpu
)";

Result<Words> options_on(const GpuSupport& node) {
  return podman_gpu_options({{4, "GPU-four"}, {5, "GPU-five"}}, node);
}

TEST(PodmanGpus, NamesADeviceByItsUuidWhereTheCdiFileDoes) {
  EXPECT_EQ(options_on({{cdi_file}, "", "5.4.2"}).value(),
            (Words{"--env=NVIDIA_VISIBLE_DEVICES=void", "--device=nvidia.com/gpu=4",
                   "--device=nvidia.com/gpu=GPU-five"}));
}

TEST(PodmanGpus, RefusesACdiFileThatPodmanCannotRead) {
  const auto options = options_on({{cdi_file}, "", "4.9.3"});

  ASSERT_FALSE(options);
  EXPECT_NE(options.error().message.find("version 0.7.0"), std::string::npos);
}

TEST(PodmanGpus, FallsBackOnTheHook) {
  EXPECT_EQ(options_on({{cdi_file}, "/hooks", "4.3.1"}).value(),
            (Words{"--hooks-dir=/hooks", "--env=NVIDIA_VISIBLE_DEVICES=GPU-four,GPU-five"}));
}

}  // namespace
}  // namespace drover::runner::containers
