#pragma once

#include "kube/client.h"
#include "net/http.h"

namespace drover::kube {

/// The path with the selection and `more` as its query.
std::string target_of(const std::string& path, const Selection& selection, net::Fields more);

struct PageReader {
  std::function<Result<Value>(const std::string& target)> get;

  /// Before the first item, and again if the server has forgotten where the listing stood.
  std::function<void()> on_start;
  std::function<void(Value item)> on_item;
};

/// Lists a collection with one page in memory at a time, and gives its resource version.
Result<std::string> read_pages(const std::string& path, const Selection& selection,
                               const PageReader& reader);

}  // namespace drover::kube
