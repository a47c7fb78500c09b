#pragma once

#include <memory>
#include <string>

#include "protocol/samples.h"

namespace drover::monitor {

/// Where a pod with GPUs runs.
struct GpuPlace {
  std::string exporter;  ///< Its pool's dcgmExporter.
  std::string node;
  std::string address;    ///< Node::address, which may be empty.
  bool has_part = false;  ///< It shares its cards.

  // On Kubernetes, its Pod's.
  std::string namespace_;
  std::string pod;
};

/// The nodes' dcgm-exporters. Each is read on threads of this class's, once an interval, for as
/// long as `fill` asks for it. Thread-safe.
class DcgmExporters {
 public:
  DcgmExporters();
  ~DcgmExporters();

  /// Adds what the sample's GPUs lack from the latest page, and mends its `missing`. It never
  /// waits, and does nothing without an exporter.
  void fill(const GpuPlace& place, Duration interval, protocol::Sample& sample);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::monitor
