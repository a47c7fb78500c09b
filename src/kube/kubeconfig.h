#pragma once

#include <map>

#include "kube/client.h"
#include "net/proxy.h"

namespace drover::kube {

/// Where the settings come from that a Source leaves open.
struct Surroundings {
  std::map<std::string, std::string> variables;
  std::string service_account = "/var/run/secrets/kubernetes.io/serviceaccount";

  static Surroundings of_this_process();
};

/// A program that prints credentials.
struct Plugin {
  std::string command;  ///< As a path, or a name to look for in PATH.
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;  ///< All of it, KUBERNETES_EXEC_INFO included.
  std::string api_version;
  std::string install_hint;

  bool operator==(const Plugin&) const = default;
};

/// What one context says, with the files that it names read in.
struct Settings {
  std::string context;  ///< Empty within a cluster.
  std::string origin;   ///< For messages: `user "ci" in /etc/drover/kubeconfig`.
  std::string server;
  net::WebUrl url;          ///< Its target is what goes before every path, and may be empty.
  std::string server_name;  ///< What its certificate must be for.
  std::optional<net::Proxy> proxy;
  net::ClientTls tls;
  std::string authorization;
  net::Fields impersonation;
  std::optional<Plugin> plugin;
};

/// Takes the first there is of the source's file, those in KUBECONFIG, the service account of the
/// pod that this runs in, and ~/.kube/config. No error shows a credential.
Result<Settings> read_settings(const Source& source, const Surroundings& surroundings);

}  // namespace drover::kube
