#include <sys/stat.h>

#include <fstream>

#include "base/json.h"
#include "base/testing.h"
#include "kube/credentials.h"

namespace drover::kube {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Kubeconfig : public testing::Test {
 protected:
  std::string write(std::string_view name, std::string_view text) {
    std::ofstream(directory / name) << text;
    return directory / name;
  }

  Source with(std::string_view user, std::string_view cluster = "{server: 'https://k.example'}") {
    return {write("config", formatted("current-context: c\n"
                                      "contexts: [{{name: c, context: {{cluster: k, user: u}}}}]\n"
                                      "clusters: [{{name: k, cluster: {}}}]\n"
                                      "users: [{{name: u, user: {}}}]\n",
                                      cluster, user))};
  }

  Source with_plugin() {
    ::chmod(write("sign-in", "").c_str(), 0700);
    around.variables["PATH"] = directory.path();
    return with(
        "{exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: sign-in, "
        "args: [get-token, 010], env: [{name: PROFILE, value: ml}], "
        "provideClusterInfo: true, installHint: ask Ann}}");
  }

  ScratchDirectory directory;
  Surroundings around{.service_account = directory.path()};
};

TEST_F(Kubeconfig, TheFirstOfSeveralFilesHasItsWayAndPathsAreEachFilesOwn) {
  ::mkdir((directory / "team").c_str(), 0700);
  write("team/token", "from-file\r\n");
  const std::string first = write("team/first", R"({"current-context": "c",
	"users": [{"name": "u", "user": {"tokenFile": "token", "as": "bo"}}]})");
  const Source second = with("{token: other}",
                             "{server: 'k.example:8443/k8s/clusters/c-1/', "
                             "tls-server-name: inner, insecure-skip-tls-verify: yes}");
  around.variables["KUBECONFIG"] = formatted("{}::/missing:{}", first, second.kubeconfig);
  const Settings settings = must(read_settings({}, around));

  EXPECT_EQ(settings.authorization, "Bearer from-file");
  EXPECT_EQ(settings.url.address, (net::HostPort{"k.example", 8443}));
  EXPECT_EQ(settings.url.target, "/k8s/clusters/c-1");
  EXPECT_EQ(settings.server_name, "inner");
  EXPECT_TRUE(settings.url.is_secure && settings.tls.trusts_anybody);
  EXPECT_EQ(settings.impersonation, (net::Fields{{"Impersonate-User", "bo"}}));
}

TEST_F(Kubeconfig, APodUsesItsServiceAccount) {
  write("token", "own");
  write("ca.crt", "authority");
  around.variables = {{"KUBERNETES_SERVICE_HOST", "fd00::1"}, {"KUBERNETES_SERVICE_PORT", "443"}};
  const Settings settings = must(read_settings({}, around));

  EXPECT_EQ(settings.server, "https://[fd00::1]:443");
  EXPECT_EQ(settings.authorization, "Bearer own");
  EXPECT_EQ(settings.tls.authorities, "authority");
}

TEST_F(Kubeconfig, AProxyIsUsedUnlessTheServerIsExempt) {
  around.variables["https_proxy"] = "ann:p%40ss@proxy.example:3128";
  EXPECT_EQ(must(read_settings(with("{}"), around)).proxy,
            (net::Proxy{{"proxy.example", 3128}, "Basic YW5uOnBAc3M="}));

  around.variables["NO_PROXY"] = "10.0.0.0/9, .corp, k.example:443";
  for (const auto& [host, is_proxied] : {std::pair{"k.example", false},
                                         {"k.example:6443", true},
                                         {"a.corp", false},
                                         {"acorp", true},
                                         {"10.127.0.1", false},
                                         {"10.128.0.1", true},
                                         {"127.0.0.1", false}}) {
    const Source source = with("{}", formatted("{{server: 'https://{}'}}", host));
    EXPECT_EQ(must(read_settings(source, around)).proxy.has_value(), is_proxied) << host;
  }
}

TEST_F(Kubeconfig, AnErrorNamesTheLineAndTheFieldButNoCredential) {
  const auto refuses = [&](const Source& source, const char* message) {
    const auto access = Credentials(source, {}, around).current(now());
    EXPECT_THAT(error_of(access), AllOf(HasSubstr(message), Not(HasSubstr("SECRET"))));
  };
  refuses(with("{auth-provider: {name: gcp, config: {access-token: SECRET}}}"),
          "config:4: `auth-provider` of user \"u\" is \"gcp\"");
  refuses(with("{client-key-data: 'SECRET!'}"), "`client-key-data` of user \"u\" is not base64");
  refuses(with("{client-key: '-----BEGIN SECRET'}"), "must be a file's path");
  refuses(with("{client-certificate-data: U0VDUkVU}"),
          "config:4: `client-key` of user \"u\" is missing");
  refuses(with("{client-certificate-data: U0VDUkVU, client-key-data: U0VDUkVU}"),
          "holds no certificate");
  refuses(with("{token: \"SECRET}"), "not valid YAML");
  refuses(with("{exec: {command: aws, apiVersion: client.authentication.k8s.io/v1alpha1}}"),
          "v1 or v1beta1");
  refuses(with("{token: SECRET}", "{server: 'http://k.example'}"), "config:3: `server`");
  refuses(with("{}", "{server: 'https://ann:SECRET@k.example'}"), "is not a server's URL");
  refuses(with("{}", "{server: k, proxy-url: 'socks5://ann:SECRET@p'}"), "not an http:// proxy");
  refuses(with("{}", "{server: k, certificate-authority: nowhere}"), "cannot be read");
  refuses({with("{}").kubeconfig, "cc"}, "has no context \"cc\"");
  refuses({write("pod", "kind: Pod")}, "this is not a kubeconfig");
}

TEST_F(Kubeconfig, ARunningServerKeepsItsContext) {
  const auto choose = [&](const char* name) {
    return Source{write("config", formatted("current-context: {}\n", name) + R"(
contexts: [{name: a, context: {cluster: a}}, {name: b, context: {cluster: b}}]
clusters: [{name: a, cluster: {server: a}}, {name: b, cluster: {server: b}}])")};
  };
  Credentials credentials(choose("a"), {}, around);
  must(credentials.settings());
  choose("b");

  EXPECT_EQ(must(credentials.settings()).server, "https://a");
}

TEST_F(Kubeconfig, APluginIsRunAgainOnlyWhenItsTokenExpiresOrIsRefused) {
  const TimePoint start = now();
  std::vector<os::Program> runs;
  const auto run = [&](const os::Program& program) {
    runs.push_back(program);
    return os::ProgramEnd{
        .output = formatted(
            R"({{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1beta1",)"
            R"("status":{{"token":"t{}","expirationTimestamp":"{}"}}}})",
            runs.size(), format_time(start + std::ssize(runs) * 15min))};
  };
  Credentials credentials(with_plugin(), run, around);
  const auto token_at = [&](Duration age) {
    return must(credentials.current(start + age))->settings.authorization;
  };

  EXPECT_EQ(token_at(0s), "Bearer t1");
  EXPECT_EQ(token_at(14min), "Bearer t1");
  EXPECT_EQ(token_at(15min), "Bearer t2");
  credentials.renew(must(credentials.current(start + 15min)));
  EXPECT_EQ(token_at(15min), "Bearer t3");

  EXPECT_THAT(runs[0].arguments, ElementsAre(directory / "sign-in", "get-token", "010"));
  auto variables = runs[0].environment.value_or(around.variables);
  EXPECT_EQ(variables["PROFILE"], "ml");
  const Value info = must(parse_json(variables["KUBERNETES_EXEC_INFO"]));
  EXPECT_EQ(value_at(info, "spec.cluster.server").text, "https://k.example");
  EXPECT_EQ(value_at(info, "spec.interactive").text, "false");
}

TEST_F(Kubeconfig, APluginsFailureHasItsErrorsAndNotItsOutput) {
  const Source source = with_plugin();
  const auto error_after = [&](const os::ProgramEnd& end) {
    return error_of(Credentials(source, [&](const auto&) { return end; }, around).current(now()));
  };
  EXPECT_THAT(error_after({.exit_code = 255, .output = "SECRET", .errors = "\nSSO has expired\n"}),
              AllOf(HasSubstr("exited with 255: SSO has expired"), Not(HasSubstr("SECRET"))));
  EXPECT_THAT(error_after({.output = "SECRET"}),
              AllOf(HasSubstr("printed no ExecCredential"), Not(HasSubstr("SECRET"))));
  around.variables["PATH"] = "/nowhere";
  EXPECT_THAT(error_after({}), AllOf(HasSubstr("is not installed"), HasSubstr("ask Ann")));
}

}  // namespace
}  // namespace drover::kube
