#pragma once

#include "model/home.h"

namespace drover::engines::kubernetes {

/// The file with the name by which a server knows its objects in a cluster. A backup holds it.
inline std::string server_name_path(const Home& home) {
  return home.store() + "/kubernetes-name";
}

}  // namespace drover::engines::kubernetes
