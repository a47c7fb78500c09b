#include "auth/vault.h"
#include "base/mapping.h"
#include "base/testing.h"
#include "base/yaml.h"
#include "gateway/front.h"
#include "gateway/host_name.h"
#include "gateway/tickets.h"
#include "model/pod_features.h"

namespace drover::gateway {
namespace {

using testing::HasSubstr;

Result<Config> config_of(std::string_view yaml) {
  return read_config(must(parse_yaml(yaml)));
}

std::string error_in(std::string_view yaml) {
  return error_of(check_connections(must(from_value<WorkloadSpec>(must(parse_yaml(yaml))))));
}

TEST(HostName, TheLongestFitsAndIsReadBack) {
  const std::string name = std::string(28, 'a') + "-1";
  const WorkloadHeader workload{.id = INT64_MAX, .uuid = "0190a0a0-0000-7000-8000-0123456789ab"};
  const std::string label = label_of(workload, name);

  EXPECT_EQ(error_in(formatted("connections: [{{name: {}}}]", name)), "no error");
  EXPECT_EQ(label.size(), 63);
  for (const char* rest : {".apps.test", ".Apps.Test.:7420", ".localhost:20012"}) {
    const NamedApplication named =
        application_in(label + rest, "apps.test").value_or(NamedApplication{});
    EXPECT_EQ(named.id, (ApplicationId{INT64_MAX, name}));
    EXPECT_EQ(named.label, label);
  }
  for (const char* host : {"", "apps.test", "drover.apps.test", "a-1-0123456789ab.", "[::1]:7420",
                           "a-1-0123456789ab.other.apps.test", "a-x-0123456789ab.apps.test"}) {
    EXPECT_FALSE(application_in(host, "apps.test")) << host;
  }
}

TEST(Connections, WhatCannotBeServedIsRefused) {
  for (const char* name : {"Web", "my_app", "1st", "a-", "a--b", "''"}) {
    EXPECT_THAT(error_in(formatted("connections: [{{name: {}}}]", name)), HasSubstr("[0].name"));
  }
  EXPECT_THAT(error_in("connections: [{name: a}, {name: a}]"), HasSubstr("twice"));
  EXPECT_THAT(error_in("connections: [{name: a, port: 65536}]"), HasSubstr("1 to 65535"));
  EXPECT_THAT(error_in("connections: [{name: a, port: 1, socket: true}]"), HasSubstr("not both"));
  EXPECT_THAT(error_in("connections: [{name: a, path: //other}]"), HasSubstr("[0].path"));
  EXPECT_THAT(error_in("{array: 1-2, connections: [{name: a}]}"), HasSubstr("an array"));
  EXPECT_THAT(error_in("{software: vscode, connections: [{name: a, public: true}]}"),
              HasSubstr("no password"));
}

TEST(Front, FollowsThePublicUrl) {
  const Config config =
      must(config_of("{publicUrl: 'https://gpu.test', gateway: {domain: A.test}}"));
  const Front front = Front::of(config, {"127.0.0.1", 7420}, {});

  EXPECT_EQ(front.url_of_label("x"), "https://x.a.test");
  EXPECT_EQ(front.url_of_port(7500), "http://gpu.test:7500");
  EXPECT_EQ(Front::of({}, {"::1", 7420}, {}).url_of_port(7500), "http://[::1]:7500");
}

TEST(Front, BadSettingsAreRefused) {
  for (const char* ports : {"0-10", "9-8", "1-65536", "1-2-3", "all"}) {
    EXPECT_THAT(error_of(config_of(formatted("gateway: {{ports: {}}}", ports))),
                HasSubstr("gateway.ports"));
  }
  for (const char* domain : {"*.a.test", "https://a.test", "a..test", "10.0.0.1"}) {
    EXPECT_THAT(error_of(config_of(formatted("gateway: {{domain: '{}'}}", domain))),
                HasSubstr("gateway.domain"));
  }
}

TEST(Tickets, EachWorksOnceForItsApplicationAndNotForLong) {
  Tickets tickets;
  const TimePoint start = now();
  const auto issue = [&] { return tickets.issue("ann", "a", {.socket_uid = 7}, start); };
  const std::string ticket = issue();

  EXPECT_TRUE(tickets.redeem(ticket, "a", start + 1min));
  EXPECT_FALSE(tickets.redeem(ticket, "a", start + 1min));
  EXPECT_FALSE(tickets.redeem(issue(), "b", start));
  EXPECT_FALSE(tickets.redeem(issue(), "a", start + ticket_lifetime));
}

TEST(Tickets, ACookieIsForOneApplicationAndExpires) {
  const ScratchDirectory directory;
  const auth::Vault vault = must(auth::Vault::open(Home(directory.path())));
  const TimePoint end = now();
  const std::string cookie = seal_cookie(vault, "a", {"Bearer drover_1"}, end);

  EXPECT_EQ(open_cookie(vault, "a", cookie, end - 1s).value_or(auth::Credentials{}).authorization,
            "Bearer drover_1");
  EXPECT_FALSE(open_cookie(vault, "a", cookie, end));
  EXPECT_FALSE(open_cookie(vault, "b", cookie, end - 1s));
  EXPECT_FALSE(open_cookie(vault, "a", "", end - 1s));
}

}  // namespace
}  // namespace drover::gateway
