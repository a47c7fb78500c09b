#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/spec.h"

namespace drover::formats {
namespace manifest {
class Places;
}

/// A file that a user submits, read into a spec.
struct SpecFile {
  std::string name;             ///< As the user gave it.
  WorkloadSpec spec;            ///< Not yet validated, since flags may complete it.
  std::vector<Error> warnings;  ///< One whose code is Unsupported is not true on a Slurm pool.

  /// Why only a Slurm pool can take it. Only a server that has one lets such a file be read.
  std::optional<Error> local_refusal;

  /// Where each field came from, as a tree of the spec's keys; see line_of.
  Value lines;

  /// Set if the file names its fields otherwise. `lines` then holds the numbers of these places.
  std::shared_ptr<const manifest::Places> places;

  /// A Kubernetes manifest takes nothing from the process that submits it.
  bool is_manifest = false;

  /// `error` with this file's name and its field's line, if the file gave that field. The field is
  /// named as the file names it.
  [[nodiscard]] Error locate(Error error) const;

  /// Whether it has a warning or a refusal that is not true on a Slurm pool.
  [[nodiscard]] bool depends_on_pool() const;

  /// Drops those.
  void assume_slurm_pool();
};

/// What a job script's meaning depends on, besides its text.
struct Surroundings {
  TimePoint now;
  Environment env;                ///< The caller's, for --export.
  bool is_slurm_command = false;  ///< The caller itself acts on --wait, --nodelist and the like.

  /// Asked only about an option that no other pool would take. Without it, there is none.
  std::function<bool()> has_slurm_pool;
};

/// Reads Drover YAML (or JSON), a manifest or a job script, telling them apart by content. A job
/// script sets `spec.batch`, and puts what its --export passes on in `spec.origin.env`. Only a
/// manifest may give more than one.
Result<std::vector<SpecFile>> read_spec_files(std::string_view name, std::string_view bytes,
                                              const Surroundings& surroundings);

/// The same, but it refuses a file of several workloads.
Result<SpecFile> read_spec_file(std::string_view name, std::string_view bytes,
                                const Surroundings& surroundings);

}  // namespace drover::formats
