#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/spec.h"

namespace drover::formats {

/// A file that a user submits, read into a spec.
struct SpecFile {
  std::string name;   ///< As the user gave it.
  WorkloadSpec spec;  ///< Not yet validated, since flags may complete it.
  std::vector<Error> warnings;

  /// Where each field came from, as a tree of the spec's keys; see line_of.
  Value lines;

  /// `error` with this file's name and its field's line, if the file gave that field.
  [[nodiscard]] Error locate(Error error) const;
};

/// What a job script's meaning depends on, besides its text.
struct Surroundings {
  TimePoint now;
  Environment env;                ///< The caller's, for --export.
  bool is_slurm_command = false;  ///< The caller itself acts on --wait, --nodelist and the like.
};

/// Reads Drover YAML (or JSON), or a job script, telling them apart by content. A job script sets
/// `spec.batch`, and puts what its --export passes on in `spec.origin.env`.
Result<SpecFile> read_spec_file(std::string_view name, std::string_view bytes,
                                const Surroundings& surroundings);

}  // namespace drover::formats
