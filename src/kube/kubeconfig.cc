#include "kube/kubeconfig.h"

#include "base/base64.h"
#include "base/environment.h"
#include "base/json.h"
#include "base/text.h"
#include "kube/kubeconfig_files.h"
#include "os/file.h"

namespace drover::kube {
namespace {

std::string variable_in(const Surroundings& surroundings, const std::string& name) {
  const auto found = surroundings.variables.find(name);
  return found == surroundings.variables.end() ? "" : found->second;
}

std::string proxy_variable(const Surroundings& surroundings, const std::string& name) {
  std::string value = variable_in(surroundings, name);
  return value.empty() ? variable_in(surroundings, to_lower(name)) : value;
}

Result<> set_server(Settings& settings, std::string_view server) {
  settings.server = server.find("://") == std::string_view::npos ? "https://" : "";
  settings.server += server;
  while (settings.server.ends_with('/')) settings.server.pop_back();
  settings.url = TRY(net::parse_web_url(settings.server));
  if (settings.url.target == "/") settings.url.target.clear();
  settings.server_name = settings.url.address.host;
  return {};
}

Result<> take_usual_proxy(Settings& settings, const Surroundings& surroundings) {
  const std::string url = proxy_variable(surroundings, "HTTPS_PROXY");
  if (url.empty() || !settings.url.is_secure || settings.url.is_on_loopback() ||
      net::is_exempt_from_proxy(settings.url.address, proxy_variable(surroundings, "NO_PROXY"))) {
    return {};
  }
  const Result<net::Proxy> proxy = net::parse_proxy(url);
  if (!proxy) {
    return fail(ErrorCode::Invalid, "HTTPS_PROXY " + proxy.error().message,
                formatted("{}; or add {} to NO_PROXY", proxy.error().hint, settings.server_name));
  }
  settings.proxy = *proxy;
  return {};
}

Result<> take_cluster(Settings& settings, const Entry& cluster, const Surroundings& surroundings) {
  const std::string_view server = trim(cluster.text("server"));
  if (server.empty() || server.find('?') != std::string_view::npos ||
      !set_server(settings, server)) {
    return cluster.refuse("server", server.empty() ? "is missing" : "is not a server's URL",
                          "write it as https://host:6443, with no user name");
  }
  if (const std::string& name = cluster.text("tls-server-name"); !name.empty()) {
    settings.server_name = name;
  }
  settings.tls.authorities = TRY(cluster.content("certificate-authority"));
  settings.tls.authorities_name = "the certificate-authority of " + cluster.title();
  settings.tls.trusts_anybody = cluster.is_on("insecure-skip-tls-verify");
  if (settings.tls.trusts_anybody && !settings.tls.authorities.empty()) {
    return cluster.refuse("insecure-skip-tls-verify", "cannot go with a certificate-authority",
                          "remove one of the two");
  }
  if (cluster.text("proxy-url").empty()) return take_usual_proxy(settings, surroundings);
  const Result<net::Proxy> proxy = net::parse_proxy(cluster.text("proxy-url"));
  if (!proxy) return cluster.refuse("proxy-url", proxy.error().message, proxy.error().hint);
  settings.proxy = *proxy;
  return {};
}

/// What a plugin with provideClusterInfo is told.
Value cluster_info(const Settings& settings, const Entry& cluster) {
  Value info = Value::map().add("server", Value::of(settings.server));
  for (const char* key : {"tls-server-name", "proxy-url"}) {
    if (!cluster.text(key).empty()) info.add(key, Value::of(cluster.text(key)));
  }
  if (settings.tls.trusts_anybody) info.add("insecure-skip-tls-verify", Value::boolean(true));
  if (!settings.tls.authorities.empty()) {
    info.add("certificate-authority-data", Value::of(to_base64(settings.tls.authorities)));
  }
  for (const Value& extension : value_at(cluster.fields, "extensions").items) {
    if (value_at(extension, "name").text != "client.authentication.k8s.io/exec") continue;
    info.set("config", value_at(extension, "extension"));
  }
  resolve_scalars(info);
  return info;
}

Result<Plugin> plugin_of(const Settings& settings, const Entry& user, const Entry& cluster,
                         const Surroundings& surroundings) {
  Plugin plugin{.command = user.text("exec.command"),
                .environment = surroundings.variables,
                .api_version = user.text("exec.apiVersion"),
                .install_hint = std::string(trim(user.text("exec.installHint")))};
  if (plugin.command.empty()) return user.refuse("exec.command", "is missing", "name the program");
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    return user.refuse("exec.apiVersion", "must be client.authentication.k8s.io/v1 or v1beta1",
                       "update the cloud's command-line tool, and have it write the file again");
  }
  if (user.text("exec.interactiveMode") == "Always") {
    return user.refuse("exec.interactiveMode", "is Always, and a server has no terminal",
                       "use credentials that need nobody to sign in, such as a service account's");
  }
  for (const char* path : {"exec.args", "exec.env"}) {
    const Value::Kind kind = value_at(user.fields, path).kind;
    if (kind != Value::Kind::list && kind != Value::Kind::null) {
      return user.refuse(path, "must be a list", "put each item on a line that begins with -");
    }
  }
  if (plugin.command.find('/') != std::string::npos) plugin.command = user.locate(plugin.command);
  const std::vector<Value>& arguments = value_at(user.fields, "exec.args").items;
  plugin.arguments.reserve(arguments.size());
  for (const Value& argument : arguments) plugin.arguments.push_back(argument.text);
  for (const Value& item : value_at(user.fields, "exec.env").items) {
    plugin.environment[value_at(item, "name").text] = value_at(item, "value").text;
  }
  Value spec = Value::map().add("interactive", Value::boolean(false));
  if (user.is_on("exec.provideClusterInfo")) spec.add("cluster", cluster_info(settings, cluster));
  plugin.environment["KUBERNETES_EXEC_INFO"] =
      write_json(Value::map()
                     .add("apiVersion", Value::of(plugin.api_version))
                     .add("kind", Value::of("ExecCredential"))
                     .add("spec", std::move(spec)));
  return plugin;
}

net::Fields impersonation_of(const Entry& user) {
  net::Fields headers;
  if (!user.text("as").empty()) headers.emplace_back("Impersonate-User", user.text("as"));
  if (!user.text("as-uid").empty()) headers.emplace_back("Impersonate-Uid", user.text("as-uid"));
  for (const Value& group : value_at(user.fields, "as-groups").items) {
    headers.emplace_back("Impersonate-Group", group.text);
  }
  for (const Value& extra : value_at(user.fields, "as-user-extra").items) {
    for (const Value& item : extra.items) {
      headers.emplace_back("Impersonate-Extra-" + net::percent_encode(extra.key), item.text);
    }
  }
  return headers;
}

Result<> take_user(Settings& settings, const Entry& user) {
  settings.origin = user.title();
  if (value_at(user.fields, "auth-provider").kind != Value::Kind::null) {
    return user.refuse(
        "auth-provider",
        formatted("is {}, and no auth-provider is supported",
                  quote(user.text("auth-provider.name"))),
        "use an exec plugin, such as gke-gcloud-auth-plugin or kubelogin, or a service account's "
        "token");
  }
  settings.tls.certificate = TRY(user.content("client-certificate"));
  settings.tls.key = TRY(user.content("client-key"));
  if (settings.tls.certificate.empty() != settings.tls.key.empty()) {
    return user.refuse(settings.tls.key.empty() ? "client-key" : "client-certificate", "is missing",
                       "a certificate and its key go together");
  }
  std::string token = TRY(user.content("tokenFile"));
  if (token.empty()) token = user.text("token");
  if (token == "REDACTED") {
    return user.refuse("token", "was blanked out by `kubectl config view`", "give that --raw");
  }
  if (!token.empty()) {
    settings.authorization = formatted("Bearer {}", trim(token));
  } else if (!user.text("username").empty()) {
    settings.authorization =
        "Basic " + to_base64(formatted("{}:{}", user.text("username"), user.text("password")));
  }
  settings.impersonation = impersonation_of(user);
  return {};
}

Result<Settings> settings_in(const std::vector<std::string>& paths, const std::string& name,
                             const Surroundings& surroundings) {
  const KubeconfigFiles files = TRY(KubeconfigFiles::read(paths));
  const Entry& context = *TRY(files.context(name));
  const Entry& cluster = *TRY(files.find("cluster", context.text("cluster")));
  Settings settings{.context = context.name, .origin = context.title() + ", which has no user"};
  TRY(take_cluster(settings, cluster, surroundings));
  if (context.text("user").empty()) return settings;

  const Entry& user = *TRY(files.find("user", context.text("user")));
  TRY(take_user(settings, user));
  // As with kubectl, credentials that are written out come before a plugin's.
  if (value_at(user.fields, "exec").kind != Value::Kind::null && settings.authorization.empty() &&
      settings.tls.certificate.empty()) {
    settings.plugin = TRY(plugin_of(settings, user, cluster, surroundings));
  }
  if (!settings.url.is_secure && !settings.url.is_on_loopback() &&
      (settings.plugin || !settings.authorization.empty())) {
    return cluster.refuse("server", "is http://, which would show the credentials to the network",
                          "use https://");
  }
  return settings;
}

Result<Settings> settings_within(const Surroundings& surroundings) {
  const std::string port = variable_in(surroundings, "KUBERNETES_SERVICE_PORT");
  const net::HostPort address{variable_in(surroundings, "KUBERNETES_SERVICE_HOST"),
                              static_cast<std::uint16_t>(parse_integer(port).value_or(443))};
  Settings settings{.origin = "the service account of this pod"};
  TRY(set_server(settings, address.text()));
  TRY(take_usual_proxy(settings, surroundings));
  settings.tls.authorities_name = surroundings.service_account + "/ca.crt";
  settings.tls.authorities = TRY(os::read_file(settings.tls.authorities_name));
  const std::string token = TRY(os::read_file(surroundings.service_account + "/token"));
  settings.authorization = formatted("Bearer {}", trim(token));
  return settings;
}

}  // namespace

Surroundings Surroundings::of_this_process() {
  Surroundings own;
  for (const std::string& each : own_variables()) {
    const auto equals = each.find('=');
    own.variables.emplace(each.substr(0, equals), each.substr(equals + 1));
  }
  return own;
}

Result<Settings> read_settings(const Source& source, const Surroundings& surroundings) {
  if (!source.kubeconfig.empty()) {
    return settings_in({source.kubeconfig}, source.context, surroundings);
  }
  std::vector<std::string> paths;
  const std::string listed = variable_in(surroundings, "KUBECONFIG");
  for (const std::string_view path : split(listed, ':')) {
    if (!path.empty()) paths.emplace_back(path);
  }
  if (!paths.empty()) return settings_in(paths, source.context, surroundings);
  if (source.context.empty() && !variable_in(surroundings, "KUBERNETES_SERVICE_HOST").empty() &&
      os::exists(surroundings.service_account + "/token")) {
    return settings_within(surroundings);
  }
  return settings_in({variable_in(surroundings, "HOME") + "/.kube/config"}, source.context,
                     surroundings);
}

}  // namespace drover::kube
