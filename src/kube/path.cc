#include "kube/client.h"
#include "net/http.h"

namespace drover::kube {

std::string path_of(std::string_view api_version, std::string_view resource,
                    std::string_view name_space, std::string_view name) {
  std::string path = formatted("/{}/{}", api_version == "v1" ? "api" : "apis", api_version);
  if (!name_space.empty()) path += "/namespaces/" + net::percent_encode(name_space);
  path += formatted("/{}", resource);
  if (!name.empty()) path += '/' + net::percent_encode(name);
  return path;
}

}  // namespace drover::kube
