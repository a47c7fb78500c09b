#pragma once

#include <functional>
#include <memory>

#include "base/fd.h"
#include "base/fragment.h"
#include "net/stream.h"
#include "os/program.h"

namespace drover::kube {

/// Which cluster, and as whom.
struct Source {
  std::string kubeconfig;  ///< Empty for the cluster that this runs in, or else kubectl's file.
  std::string context;     ///< Empty for the current one.

  auto operator<=>(const Source&) const = default;
};

/// Runs a kubeconfig's exec plugin.
using RunProgram = std::function<Result<os::ProgramEnd>(const os::Program&)>;

/// The path of a collection or of an object, as in path_of("batch/v1", "jobs", "vision", "train").
/// With no namespace it is the whole cluster's. Names are percent-encoded.
std::string path_of(std::string_view api_version, std::string_view resource,
                    std::string_view name_space = {}, std::string_view name = {});

struct Selection {
  std::string labels;
  std::string fields;
};

enum class Patch : std::uint8_t { merge, strategic, json };

struct Container {
  std::string name_space;
  std::string pod;
  std::string name;
};

/// One cluster's API server. Thread-safe; every call waits, and gives up after a time.
///
/// An error has the server's own message, and its field if it names one. Its code is NotFound,
/// Conflict, Forbidden, Invalid or TooLarge if the server refused. Unavailable means that nobody
/// knows whether the request took effect, or that no credentials worked. A 429 is waited out.
class Client {
 public:
  /// Reads nothing yet. Files and plugins are read when needed, and again when credentials expire.
  Client(Source source, RunProgram run);
  ~Client();

  /// Has all calls give up, now and from now on.
  void shut_down();

  /// The server's URL, for messages; empty if the kubeconfig cannot be read.
  [[nodiscard]] std::string server() const;

  Result<Value> get(const std::string& path) const;

  /// All its pages' items. Each is given its `apiVersion` and `kind`.
  Result<std::vector<Value>> list(const std::string& path, const Selection& selection = {}) const;
  Result<Value> create(const std::string& path, const Value& object, bool dry_run = false) const;
  Result<Value> patch(const std::string& path, Patch kind, const Value& patch) const;

  /// `options` are DeleteOptions; by default its dependents go too, in the background. An object
  /// that is not there is no error.
  Result<> remove(const std::string& path, const Value& options = {}) const;

  /// Hands the body of a GET to `sink` as it arrives, for as long as that takes. The first piece is
  /// empty, and says that the request was accepted. A pause longer than `silence` is an error. A
  /// 410, which says that a version has expired, is a Conflict.
  Result<> stream(const std::string& target, const std::function<Result<>(std::string_view)>& sink,
                  const net::StopSignal& stop, std::optional<Duration> silence = {}) const;

  /// Starts a command with no terminal. The result is a stream socket with frames as in
  /// base/frame.h: on 0 its input, where an empty one ends that; on 1 and 2 its output and errors;
  /// and last, on 3, Kubernetes' Status. Closing the socket ends the connection.
  Result<Fd> exec(const Container& container, const std::vector<std::string>& command) const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::kube
