#pragma once

#include <map>

#include "formats/manifest/reading.h"

namespace drover::formats::manifest {

/// One pod's volumes. Those that any engine can make go into the spec as they are first mounted.
class Volumes {
 public:
  explicit Volumes(Reading& reading) : reading_(reading) {}

  /// Takes those out of the pod. The others stay, to be passed through.
  Result<> read(Value& pod_spec);

  /// The spec's `mounts` for a container, which keeps those of the other volumes.
  Result<Value> take_mounts(Value& container);

 private:
  struct Entry {
    Value volume;     ///< As the spec has it; null if it is passed through.
    Value empty_dir;  ///< Its options, if it is one.
  };

  Result<Entry> read_one(Value source);
  Result<bool> add_files(Value source, bool is_secret, Value& volume);
  Result<bool> read_projected(Value projected, Value& volume);
  Result<> read_shared_memory(Value options);
  Value add_to_spec(Value volume);

  Reading& reading_;
  std::map<std::string, Entry> entries_;
};

}  // namespace drover::formats::manifest
