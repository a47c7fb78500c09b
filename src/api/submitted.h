#pragma once

#include "api/call.h"
#include "formats/spec_file.h"

namespace drover::api {

/// The body of a submission: a spec, or a manifest of one workload.
class Submitted {
 public:
  static Result<Submitted> read(Call& call);

  /// With all that its entry of the catalogue gives.
  [[nodiscard]] Result<WorkloadSpec> spec(const Call& call) const;

  /// An error gets the line that gave its field, and a manifest's own name for that field.
  [[nodiscard]] Result<> locate(Result<> outcome) const;

  /// The same for the server's warnings, after the manifest's own.
  [[nodiscard]] std::vector<std::string> warnings_with(std::vector<std::string> others) const;

 private:
  const Value* document_ = nullptr;  ///< The call's.
  std::optional<formats::SpecFile> manifest_;
};

}  // namespace drover::api
