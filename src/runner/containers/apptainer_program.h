#pragma once

#include "runner/containers/runtime.h"
#include "runner/tool.h"

namespace drover::runner::containers {

/// Apptainer or Singularity as one pod calls it. It keeps nothing in the owner's home.
class ApptainerProgram {
 public:
  /// The launch must outlive it.
  static std::optional<ApptainerProgram> find(const protocol::Launch& launch);

  /// Its files go under `scratch`.
  [[nodiscard]] Invocation command(std::vector<std::string> words,
                                   const std::string& scratch) const;
  [[nodiscard]] Result<ToolEnd> run(std::vector<std::string> words,
                                    const TellProgress& on_line = {}) const;

  /// Makes a SIF file of an image in a registry.
  [[nodiscard]] Result<> pull(const std::string& image, const std::string& path,
                              const TellProgress& tell) const;

  /// The WORKDIR of the image that a SIF file was made from; else /.
  [[nodiscard]] std::string directory_of(const std::string& path) const;

 private:
  ApptainerProgram(const protocol::Launch& launch, std::string path, std::string_view prefix)
      : launch_(&launch), path_(std::move(path)), prefix_(prefix) {}

  [[nodiscard]] Result<> offer_credentials(std::string_view registry) const;

  const protocol::Launch* launch_;
  std::string path_;
  std::string_view prefix_;  ///< Of its variables' names.
};

/// Its last complaint, without the label and the colours.
std::string complaint_in(std::string_view errors);

}  // namespace drover::runner::containers
