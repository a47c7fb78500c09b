#include "kube/credentials.h"

#include <unistd.h>

#include <algorithm>

#include "base/environment.h"
#include "base/json.h"
#include "base/text.h"
#include "os/search_path.h"

namespace drover::kube {
namespace {

constexpr Duration files_age = 1min;
constexpr Duration failure_age = 2s;
constexpr Duration before_expiry = 10s;
constexpr std::size_t most_errors_shown = 1000;

/// The end of what a plugin wrote on standard error, on one line.
std::string last_words(std::string errors) {
  std::ranges::replace_if(errors, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  const std::string_view words = trim(errors);
  if (words.empty()) return {};
  return ": " + printable(words.substr(words.size() - std::min(words.size(), most_errors_shown)));
}

std::optional<std::string> program_of(const Plugin& plugin) {
  if (plugin.command.find('/') != std::string::npos) {
    if (::access(plugin.command.c_str(), F_OK) != 0) return std::nullopt;
    return plugin.command;
  }
  const auto path = plugin.environment.find("PATH");
  return os::find_in_path(plugin.command,
                          path == plugin.environment.end() ? system_path : path->second, X_OK);
}

Result<net::TlsContext> tls_of(const Settings& settings, TimePoint at) {
  Result<net::TlsContext> tls = net::TlsContext::for_client(settings.tls, at);
  if (tls || tls.error().field.empty()) return tls;
  const Error& error = tls.error();
  const std::string subject = error.field == "authorities"
                                  ? settings.tls.authorities_name
                                  : formatted("the client {} of {}", error.field, settings.origin);
  const bool is_about_servers = error.hint.find("server's own") != std::string::npos;
  return fail(error.code, formatted("{} {}", subject, error.message),
              is_about_servers ? "give the key that the certificate was made for" : error.hint);
}

}  // namespace

Result<Settings> Credentials::settings() {
  const std::scoped_lock lock(source_mutex_);
  Settings read = TRY(read_settings(source_, surroundings_));
  // Or `kubectl config use-context` would move a running server to another cluster.
  source_.context = read.context;
  return read;
}

Result<Credentials::Grant> Credentials::ask(const Plugin& plugin, const std::string& origin) const {
  const std::string subject = formatted("the plugin {} of {}", quote(plugin.command), origin);
  const auto refusal = [&](std::string_view why) {
    return fail(ErrorCode::Unavailable, formatted("{} {}", subject, why),
                "it must work for the server's account, with no terminal");
  };
  const std::optional<std::string> program = program_of(plugin);
  if (!program) {
    return fail(ErrorCode::Unavailable, subject + " is not installed",
                plugin.install_hint.empty()
                    ? "install it where the server's PATH leads, or give its full path"
                    : plugin.install_hint);
  }
  std::vector<std::string> arguments = plugin.arguments;
  arguments.insert(arguments.begin(), *program);
  const auto end = run_({.arguments = std::move(arguments), .environment = plugin.environment});
  if (!end) return refusal("failed: " + end.error().message);
  if (end->exit_code != 0) {
    return refusal(formatted("exited with {}{}", end->exit_code, last_words(end->errors)));
  }

  const Value answer = parse_json(end->output).value_or(Value{});
  if (value_at(answer, "kind").text != "ExecCredential") {
    return refusal("printed no ExecCredential" + last_words(end->errors));
  }
  if (const std::string& version = value_at(answer, "apiVersion").text;
      version != plugin.api_version) {
    return refusal(formatted("speaks {}, and not {}", quote(version), plugin.api_version));
  }
  Grant grant{.plugin = plugin,
              .token = value_at(answer, "status.token").text,
              .certificate = value_at(answer, "status.clientCertificateData").text,
              .key = value_at(answer, "status.clientKeyData").text};
  if (grant.certificate.empty() != grant.key.empty() ||
      (grant.token.empty() && grant.key.empty())) {
    return refusal("gave neither a token nor a certificate with its key");
  }
  if (const std::string& text = value_at(answer, "status.expirationTimestamp").text;
      !text.empty()) {
    const Result<TimePoint> expiry = parse_time(text);
    if (!expiry) return refusal("gave an expirationTimestamp that is no time");
    grant.due = *expiry - before_expiry;
  }
  return grant;
}

Result<std::shared_ptr<const Access>> Credentials::load(TimePoint at) {
  Settings fresh = TRY(settings());
  due_ = at + files_age;
  if (fresh.plugin) {
    if (!grant_ || grant_->plugin != *fresh.plugin || grant_->due <= at) {
      grant_ = TRY(ask(*fresh.plugin, fresh.origin));
    }
    if (!grant_->token.empty()) fresh.authorization = "Bearer " + grant_->token;
    fresh.tls.certificate = grant_->certificate;
    fresh.tls.key = grant_->key;
    // Some plugins hand out what they have cached until its last second.
    due_ = std::clamp(grant_->due, at + 1s, due_);
  }
  // A plugin may have made its certificate only now.
  net::TlsContext tls = TRY(tls_of(fresh, std::max(at, now())));
  return std::make_shared<const Access>(Access{std::move(fresh), std::move(tls)});
}

Result<std::shared_ptr<const Access>> Credentials::current(TimePoint at) {
  const std::scoped_lock lock(mutex_);
  const bool has_clock_jumped = at < loaded_at_ - files_age;
  if (at < due_ && !has_clock_jumped) return access_;
  loaded_at_ = at;
  access_ = load(at);
  if (!access_) {
    access_.error().code = ErrorCode::Unavailable;
    grant_.reset();
    due_ = std::max(at, now()) + failure_age;
  }
  return access_;
}

void Credentials::renew(const std::shared_ptr<const Access>& refused) {
  const std::scoped_lock lock(mutex_);
  if (!access_ || *access_ != refused) return;
  grant_.reset();
  due_ = {};
}

}  // namespace drover::kube
