#pragma once

#include <map>

#include "model/sweep_spec.h"

namespace drover {

struct PreviewedRun {
  std::int64_t index = 0;
  std::map<std::string, std::string> values;
};
DROVER_RECORD(PreviewedRun, (), index, values)

struct PreviewedFile {
  std::string path;
  std::string content;
  bool truncated = false;
};
DROVER_RECORD(PreviewedFile, (), path, content, truncated)

/// What a dry run shows of a sweep.
struct SweepPreview {
  SweepMethod method = SweepMethod::grid;
  std::int64_t runs = 0;
  std::optional<std::int64_t> seed;  ///< None if nothing is drawn.
  bool seed_given = false;           ///< If not, a submission draws another.
  std::vector<std::string> parameters;
  std::vector<PreviewedRun> samples;  ///< The first runs.
  std::vector<PreviewedFile> files;   ///< The templates, as run 1 gets them.
};
DROVER_RECORD(SweepPreview, (), method, runs, seed, seed_given, parameters, samples, files)

}  // namespace drover
