#include "runner/containers/docker_command_line.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "runner/containers/docker_command_gpus.h"

namespace drover::runner::containers::docker_command {
namespace {

Result<Line> line_of(std::string_view text) {
  const auto pieces = split(text, ' ');
  return read_line(Words(pieces.begin(), pieces.end()));
}

/// "options | operands", or the error.
std::string read(std::string_view text) {
  const auto arguments = line_of(text).and_then(read_arguments);
  if (!arguments) return arguments.error().message;
  return join(arguments->option_words(), " ") + " | " + join(arguments->operands, " ");
}

/// The node's numbers of the GPUs, then the options that are left; or the error.
std::string chosen(std::string_view options, const Gpus& own = {{4, "GPU-a"}, {6, "GPU-b"}}) {
  Arguments arguments = *read_arguments(*line_of(formatted("run {} image", options)));
  const auto gpus = take_gpus(arguments.options, own, "4,6");
  if (!gpus) return gpus.error().message;
  std::string numbers;
  for (const auto& gpu : *gpus) numbers += std::to_string(gpu.index);
  return numbers + join(arguments.option_words(), " ");
}

TEST(DockerLine, TheCommandAfterTheImageIsUntouched) {
  EXPECT_EQ(read("run --rm --name x image --gpus 9 -v -- y"),
            "--rm --name=x | image --gpus 9 -v -- y");
  EXPECT_EQ(read("-l debug container create -- image -x"), " | image -x");
  EXPECT_EQ(read("run --entrypoint --rm image"), "--entrypoint=--rm | image");
}

TEST(DockerLine, LettersMayBeJoinedToEachOtherAndToAValue) {
  EXPECT_EQ(
      read("run -itp80:80 -de A=b -w=/x -t=false image"),
      "--interactive --tty --publish=80:80 --detach --env=A=b --workdir=/x --tty=false | image");
  EXPECT_EQ(read("login nvcr.io -u me -p x"), "--username=me --password=x | nvcr.io");
}

TEST(DockerLine, AnUnknownOptionIsNotAllowedToHideTheImage) {
  EXPECT_EQ(read("run --novel image sh"), "unknown option --novel");
  EXPECT_EQ(read("run --novel=1 image sh"), "--novel=1 | image sh");
  EXPECT_EQ(read("run -iz image"), "unknown option -z in \"-iz\"");
  EXPECT_EQ(read("run -v"), "--volume needs a value");
}

TEST(DockerLine, AVerbHasSeveralNames) {
  EXPECT_EQ(line_of("container ls -a")->action(), "ps");
  EXPECT_EQ(line_of("buildx build .")->action(), "build");
  EXPECT_EQ(line_of("image ls")->action(), "image ls");
  EXPECT_EQ(line_of("--version")->action(), "");
}

TEST(DockerGpus, NumbersCountWithinThePodsOwn) {
  EXPECT_EQ(chosen("--gpus all"), "46");
  EXPECT_EQ(chosen("--gpus 1"), "4");
  EXPECT_EQ(chosen("--gpus count=2,driver=nvidia"), "46");
  EXPECT_EQ(chosen("--gpus device=1"), "6");
  EXPECT_EQ(chosen("--gpus \"device=1,0\""), "46");
  EXPECT_EQ(chosen("--gpus device=GPU-b"), "6");
  EXPECT_EQ(chosen("--device nvidia.com/gpu=all"), "46");
  EXPECT_EQ(chosen("--gpus all,\"capabilities=compute,video\""),
            "46--env=NVIDIA_DRIVER_CAPABILITIES=compute,video");
  EXPECT_EQ(chosen("--rm"), "--rm");
}

TEST(DockerGpus, TheHostsMaskMeansAllOfThem) {
  EXPECT_EQ(chosen("--gpus device=4,6 -e CUDA_VISIBLE_DEVICES=4,6 -e CUDA_VISIBLE_DEVICES"), "46");
  EXPECT_EQ(chosen("--gpus all -e CUDA_VISIBLE_DEVICES=1"), "46--env=CUDA_VISIBLE_DEVICES=1");
}

TEST(DockerGpus, NvidiasVariableChoosesOnlyUnderNvidiasRuntime) {
  EXPECT_EQ(chosen("--runtime=nvidia"), "46");
  EXPECT_EQ(chosen("--runtime=nvidia -e NVIDIA_VISIBLE_DEVICES=1"), "6");
  EXPECT_EQ(chosen("--runtime=nvidia -e NVIDIA_VISIBLE_DEVICES=none"), "");
  EXPECT_EQ(chosen("--runtime=nvidia --gpus 1 -e NVIDIA_VISIBLE_DEVICES=all"), "4");
  EXPECT_EQ(chosen("-e NVIDIA_VISIBLE_DEVICES=all"), "");
}

TEST(DockerGpus, MoreThanThePodHasIsRefused) {
  EXPECT_EQ(chosen("--gpus 3"), "--gpus 3 asks for 3 GPUs, but this workload has 2");
  EXPECT_EQ(chosen("--gpus all", {}), "--gpus all asks for GPUs, but this workload has none");
  EXPECT_EQ(chosen("--gpus device=4"),
            "--gpus device=4 names the GPU \"4\", which this workload does not have");
  EXPECT_EQ(chosen("--gpus many"), "cannot read --gpus \"many\"");
  EXPECT_EQ(chosen("--gpus 1,device=0"), "cannot read --gpus \"1,device=0\"");
}

}  // namespace
}  // namespace drover::runner::containers::docker_command
