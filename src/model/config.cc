#include "model/config.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "model/config_checks.h"
#include "model/data_source.h"
#include "model/gateway_config.h"
#include "model/limits.h"
#include "model/mail_address.h"
#include "model/opening_hours.h"

namespace drover {
namespace {

using config_checks::check_name;
using config_checks::check_range;

constexpr Money highest_factor{1000 * million};
constexpr Duration earliest_warning = std::chrono::days(365);

/// Puts the place of a list's entry before the key that its error names.
Result<> within(std::string_view list, std::size_t position, Result<> checked) {
  if (checked) return checked;
  const std::string place = formatted("{}[{}].", list, position);
  checked.error().field.insert(0, place);
  checked.error().message.insert(0, place);
  return checked;
}

template <class Entry>
Result<> check_is_among(std::string_view field, std::string_view noun, const std::string& name,
                        const std::vector<Entry>& entries) {
  std::vector<std::string> names;
  for (const Entry& entry : entries) {
    if (entry.name == name) return {};
    names.push_back(entry.name);
  }
  return fail_field(field, formatted("there is no {} {}", noun, quote(name)), suggest(name, names));
}

/// Users and projects are in the database, and may be created after the file names them.
Result<> check_references(std::string_view key, const std::vector<std::string>& names) {
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    const std::string field = formatted("{}[{}]", key, seen.size());
    if (name.empty() || printable(name) != name || name.find_first_of(" ,") != std::string::npos) {
      return fail_field(field, quote(name) + " cannot be a name", "write a list, such as [a, b]");
    }
    if (!seen.insert(name).second) {
      return fail_field(field, quote(name) + " is listed twice", "remove one");
    }
  }
  return {};
}

template <class Entry>
Result<> check_names(std::string_view list, const std::vector<Entry>& entries) {
  if (entries.empty()) {
    return fail_field(list, "the list is empty", "add an entry, or remove the key");
  }
  std::set<std::string> seen;
  for (const Entry& entry : entries) {
    const std::string field = formatted("{}[{}].name", list, seen.size());
    TRY(check_name(field, entry.name, ",/"));
    if (!seen.insert(entry.name).second) {
      return fail_field(field, quote(entry.name) + " is used twice", "rename one of them");
    }
  }
  return {};
}

template <class T>
Result<> check_at_least(std::string_view key, const std::optional<T>& value, T least) {
  if (!value || *value >= least) return {};
  return fail_field(key, "it must be at least " + to_value(least).text,
                    "give more, or leave it out");
}

template <class T>
Result<> check_order(std::string_view lower_key, const std::optional<T>& lower,
                     std::string_view upper_key, const std::optional<T>& upper) {
  if (!lower || !upper || *lower <= *upper) return {};
  return fail_field(lower_key,
                    formatted("{} is over {}, which is {}", to_value(*lower).text, upper_key,
                              to_value(*upper).text),
                    formatted("lower it, or raise {}", upper_key));
}

Result<> check_queue_limits(const QueueConfig& queue) {
  TRY(check_at_least<Duration>("maxTime", queue.max_time, 1s));
  TRY(check_at_least<std::int64_t>("maxJobsPerUser", queue.max_jobs_per_user, 1));
  TRY(check_at_least("maxGpusPerUser", queue.max_gpus_per_user, Milli{1}));
  TRY(check_at_least("minGpus", queue.min_gpus, Milli{1}));
  TRY(check_at_least("maxCpusPerGpu", queue.max_cpus_per_gpu, Milli{10}));
  TRY(check_at_least("defaultCpusPerGpu", queue.default_cpus_per_gpu, Milli{10}));
  TRY(check_at_least("maxMemoryPerGpu", queue.max_memory_per_gpu, mebibytes(1)));
  TRY(check_at_least("defaultMemoryPerGpu", queue.default_memory_per_gpu, mebibytes(1)));
  TRY(check_order("minGpus", queue.min_gpus, "maxGpusPerUser", queue.max_gpus_per_user));
  TRY(check_order("defaultCpusPerGpu", queue.default_cpus_per_gpu, "maxCpusPerGpu",
                  queue.max_cpus_per_gpu));
  return check_order("defaultMemoryPerGpu", queue.default_memory_per_gpu, "maxMemoryPerGpu",
                     queue.max_memory_per_gpu);
}

Result<> check_opening_hours(const QueueConfig& queue) {
  const OpeningHours hours = TRY(OpeningHours::of(queue));
  if (queue.time_zone && !queue.window && queue.days.empty()) {
    return fail_field("timeZone", "the queue has no opening hours for it to apply to",
                      "add a window or days, or remove it");
  }
  if (queue.at_window_end == WindowEnd::requeue && !hours.next_change(TimePoint())) {
    return fail_field("atWindowEnd", "the queue never closes",
                      "give it a window or days that leave some time out, or remove the key");
  }
  return {};
}

Result<> check_queue(const QueueConfig& queue, const Config& config) {
  for (std::size_t i = 0; i < queue.pools.size(); ++i) {
    TRY(check_is_among(formatted("pools[{}]", i), "pool", queue.pools[i], config.pools));
  }
  TRY(check_references("pools", queue.pools));
  TRY(check_references("users", queue.users));
  TRY(check_references("projects", queue.projects));
  TRY(config_checks::check_partition_of(queue, config));
  TRY(check_queue_limits(queue));
  TRY(check_range("priceFactor", {queue.price_factor.count}, highest_factor,
                  "give what prices are multiplied by, such as 0.5"));
  return check_opening_hours(queue);
}

Result<> check_routing(const RoutingRule& rule, const Config& config) {
  if (!rule.below || rule.below == Priority::very_low) {
    return fail_field("below", rule.below ? "no priority is below very-low" : "it is missing",
                      "name the lowest priority that the rule leaves alone, as in below: medium");
  }
  if (rule.queue.empty()) {
    return fail_field("queue", "it is missing", "name the queue that the work goes to");
  }
  TRY(check_is_among("queue", "queue", rule.queue, config.queues));
  return check_references("projects", rule.projects);
}

Result<> check_licenses(const Licenses& licenses) {
  for (const auto& [name, count] : licenses) {
    const std::string field = "licenses." + printable(name);
    TRY(check_name(field, name, ",/:="));
    if (count < 1 || count > limits::license_count) {
      return fail_field(field, formatted("it must be from 1 to {}", limits::license_count),
                        "give how many may be in use at once");
    }
  }
  return {};
}

Result<> check_notices(const NoticeConfig& notices) {
  const std::string& program = notices.sendmail;
  if (!program.empty() && (!program.starts_with('/') || printable(program) != program ||
                           program.find(" -") != std::string::npos)) {
    return fail_field("notices.sendmail", quote(program) + " is not the absolute path of a program",
                      "give one with no arguments, such as /usr/sbin/sendmail");
  }
  if (!notices.from.empty()) TRY(check_mail_address("notices.from", notices.from));
  if (!notices.domain.empty() && !is_mail_address("user@" + notices.domain)) {
    return fail_field("notices.domain", quote(notices.domain) + " is not a domain",
                      "give what follows the @, such as example.org");
  }
  if (program.empty() && !(notices.from.empty() && notices.domain.empty())) {
    return fail_field(notices.from.empty() ? "notices.domain" : "notices.from",
                      "it is for mail, and none is sent", "set notices.sendmail, or remove it");
  }
  // The URL is not repeated, since it may hold a password.
  const std::string& url = notices.webhook;
  const auto parts = split(url, '/');
  const bool is_url =
      (url.starts_with("http://") || url.starts_with("https://")) && !parts[2].empty() &&
      parts[2].find_first_of("@?") == std::string_view::npos &&
      std::ranges::all_of(url, [](char c) { return c > ' ' && c <= '~' && c != '#'; });
  if (url.empty() || is_url) return {};
  return fail_field("notices.webhook", "it is not a URL that can be called",
                    "write it as https://host/path, percent-encoded and with no user name");
}

Result<> check_public_url(const std::string& url) {
  const auto parts = split(url, '/');
  const bool has_host =
      (url.starts_with("http://") || url.starts_with("https://")) && !parts[2].empty();
  if (url.empty() ||
      (has_host && printable(url) == url && url.find_first_of(" ?#@") == std::string::npos)) {
    return {};
  }
  return fail_field("publicUrl", quote(url) + " is not a server's URL",
                    "write it as https://gpu.example.org:7420");
}

Result<> check_given(std::string_view field, const std::string& text, std::string hint) {
  if (!text.empty() && printable(text) == text) return {};
  return fail_field(field, text.empty() ? "it is missing" : "it is not printable text",
                    std::move(hint));
}

Result<> check_group_mapping(const GroupMapping& mapping) {
  TRY(check_given("group", mapping.group, "give the group as the provider names it"));
  TRY(check_given("project", mapping.project, "name the project that the group works in"));
  return check_name("project", mapping.project, ",/");
}

/// The files, and the rest of the issuer's form, are checked when they are loaded.
Result<> check_oidc(const OidcConfig& oidc) {
  constexpr auto issuer_hint = "give the provider's issuer, such as https://id.example.org";
  TRY(check_given("signIn.oidc.issuer", oidc.issuer, issuer_hint));
  if (oidc.issuer.find('?') != std::string::npos ||
      oidc.issuer.find("/.well-known/") != std::string::npos) {
    return fail_field("signIn.oidc.issuer", "it has a query, or the path of discovery",
                      issuer_hint);
  }
  TRY(check_given("signIn.oidc.clientId", oidc.client_id, "give the one that the provider made"));
  TRY(check_references("signIn.oidc.scopes", oidc.scopes));
  if (std::ranges::count(oidc.scopes, "openid") == 0) {
    return fail_field("signIn.oidc.scopes", "openid is not among them", "add it");
  }
  TRY(check_given("signIn.oidc.usernameClaim", oidc.username_claim, "name a claim, such as email"));
  TRY(check_given("signIn.oidc.groupsClaim", oidc.groups_claim, "name a claim, such as roles"));
  for (std::size_t i = 0; i < oidc.allowed_groups.size(); ++i) {
    TRY(check_given(formatted("signIn.oidc.allowedGroups[{}]", i), oidc.allowed_groups[i],
                    "give the group as the provider names it"));
  }
  for (std::size_t i = 0; i < oidc.groups.size(); ++i) {
    TRY(within("signIn.oidc.groups", i, check_group_mapping(oidc.groups[i])));
  }
  return {};
}

Result<> check_sign_in(const SignInConfig& sign_in) {
  if (sign_in.oidc) TRY(check_oidc(*sign_in.oidc));
  TRY(check_at_least<Duration>("signIn.sessionLength", sign_in.session_length, 1s));
  if (!sign_in.trial) return {};
  TRY(check_at_least<Duration>("signIn.trial.length", sign_in.trial->length, 1s));
  TRY(check_at_least<Money>("signIn.trial.credit", sign_in.trial->credit, Money{}));
  return check_at_least("signIn.trial.gpuLimit", sign_in.trial->gpu_limit, Milli{});
}

Result<> check_metrics(const MetricsConfig& metrics) {
  TRY(check_at_least<Duration>("metrics.interval", metrics.interval, 100ms));
  if (metrics.interval > 10min) {
    return fail_field("metrics.interval", "it is over 10m",
                      "give the time between samples, such as 5s");
  }
  TRY(check_at_least<Duration>("metrics.retention", metrics.retention, 1h));
  TRY(check_at_least<Bytes>("metrics.maxSize", metrics.max_size, mebibytes(16)));
  return check_at_least<Duration>("metrics.gpuIdleAfter", metrics.gpu_idle_after, 100ms);
}

Result<> check(const Config& config) {
  TRY(check_names("pools", config.pools));
  TRY(check_names("queues", config.queues));
  for (std::size_t i = 0; i < config.pools.size(); ++i) {
    TRY(within("pools", i, config_checks::check_pool(config.pools[i])));
  }
  for (std::size_t i = 0; i < config.pools.size(); ++i) {
    TRY(within("pools", i, config_checks::check_prefix_is_apart(config.pools[i], config)));
  }
  for (std::size_t i = 0; i < config.queues.size(); ++i) {
    TRY(within("queues", i, check_queue(config.queues[i], config)));
  }
  for (std::size_t i = 0; i < config.routing.size(); ++i) {
    TRY(within("routing", i, check_routing(config.routing[i], config)));
  }
  TRY(config_checks::check_slurm(config.slurm));
  TRY(check_data_source_config(config.data_sources));
  TRY(config_checks::check_registries(config.containers));
  TRY(check_licenses(config.licenses));
  TRY(check_public_url(config.public_url));
  TRY(check_gateway(config.gateway));
  TRY(check_sign_in(config.sign_in));
  if (!config.ssh.sshd.empty() && !config.ssh.sshd.starts_with('/')) {
    return fail_field("ssh.sshd", quote(config.ssh.sshd) + " is not an absolute path",
                      "give one such as /usr/sbin/sshd, or leave it out");
  }
  TRY(check_notices(config.notices));
  TRY(check_metrics(config.metrics));
  if (config.scheduling.half_life < 1s) {
    return fail_field("scheduling.halfLife", "it must be at least 1s",
                      "give the time in which past use loses half its weight, such as 7d");
  }
  if (config.credit.warn_before > earliest_warning) {
    return fail_field("credit.warnBefore", "it is over " + format_duration(earliest_warning),
                      "give how long before its credit runs out work is warned, such as 1h");
  }
  TRY(check_at_least<Duration>("limits.setupTime", config.limits.setup_time, 1s));
  TRY(check_at_least<Duration>("limits.idleTime", config.limits.idle_time, 1s));
  if (config.limits.log_size < Bytes{1024}) {
    return fail_field("limits.logSize", "it is under 1Ki", "give more");
  }
  return {};
}

}  // namespace

Result<Config> read_config(const Value& document) {
  if (document.kind == Value::Kind::null) return Config{};
  Config config = TRY(from_value<Config>(document));
  if (Result<> checked = check(config); !checked) {
    checked.error().line = line_of(document, checked.error().field);
    return fail(checked.error());
  }
  for (PoolConfig& pool : config.pools) {
    while (pool.work_dir.ends_with('/')) pool.work_dir.pop_back();
  }
  return config;
}

}  // namespace drover
