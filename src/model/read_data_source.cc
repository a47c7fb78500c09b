// What a data source's definition must be, wherever it is used.

#include <algorithm>
#include <cctype>
#include <climits>

#include "base/mapping.h"
#include "base/path_rules.h"
#include "base/text.h"
#include "model/data_source.h"
#include "model/kubernetes_names.h"
#include "model/pod_policy.h"
#include "model/secret.h"

namespace drover {
namespace {

constexpr std::size_t longest_text = 1024;

bool has_only(std::string_view text, std::string_view marks) {
  return text.size() <= longest_text && std::ranges::all_of(text, [&](char c) {
           return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
                  marks.find(c) != std::string_view::npos;
         });
}

bool is_line(std::string_view text) {
  return text.size() <= longest_text && printable(text) == text;
}

/// With its port, if it has one.
bool is_host(std::string_view text) {
  return !text.empty() && !text.starts_with('-') && !text.starts_with(':') &&
         has_only(text, "-._:[]");
}

bool is_web_url(std::string_view url) {
  return url.starts_with("https://") || url.starts_with("http://");
}

std::string_view authority_of(std::string_view url) {
  const std::string_view rest = url.substr(url.find("://") + 3);
  return rest.substr(0, rest.find('/'));
}

/// No error repeats the URL, which may have a password in it.
Result<> check_web_url(std::string_view field, std::string_view url, std::string_view example) {
  if (is_web_url(url) && authority_of(url).find('@') != std::string_view::npos) {
    return fail_field(field, "it has a user or a password, which the whole project could read",
                      "leave that part out, and keep the password as the project's secret");
  }
  if (is_web_url(url) && is_host(authority_of(url)) && has_only(url, "-._~:/[]%+@=,")) return {};
  return fail_field(field, "it is not a plain http or https URL",
                    formatted("write it as {}", example));
}

/// ssh://[USER@]HOST[:PORT]/PATH, or USER@HOST:PATH.
bool is_ssh_url(std::string_view url) {
  const bool has_scheme = url.starts_with("ssh://");
  const std::string_view authority = has_scheme ? authority_of(url) : url.substr(0, url.find(':'));
  const std::string_view rest = url.substr(authority.size() + (has_scheme ? 6 : 0));
  const auto at = authority.find('@');
  const std::string_view user = at == std::string_view::npos ? "" : authority.substr(0, at);
  return (has_scheme || !user.empty()) && !user.starts_with('-') && has_only(user, "-._") &&
         is_host(authority.substr(at + 1)) && rest.size() > 1 && rest[1] != '-' &&
         has_only(rest.substr(1), "-._~/+@");
}

Result<> check_git(const GitSource& git) {
  if (!is_ssh_url(git.url)) {
    TRY(check_web_url("git.url", git.url,
                      "https://git.example.org/lab/code.git or git@git.example.org:lab/code.git"));
  } else if (!git.token_secret.empty()) {
    return fail_field("git.tokenSecret", "SSH takes no token: it uses the keys of each user",
                      "give the repository's https URL");
  }
  const std::string& revision = git.revision;
  if (!is_line(revision) || revision.starts_with('-') ||
      revision.find_first_of(" ~^:?*[\\{") != std::string::npos ||
      revision.find("..") != std::string::npos) {
    return fail_field("git.revision", quote(revision) + " cannot be a branch, tag or commit",
                      "give one such as main, v1.2 or 4f9011d");
  }
  if (!is_line(git.username) || git.username.find(':') != std::string::npos) {
    return fail_field("git.username", "it has a colon or a control character",
                      "give only the name, and the password as git.tokenSecret");
  }
  if (!git.username.empty() && git.token_secret.empty()) {
    return fail_field("git.username", "it goes with a token, and there is none",
                      "give git.tokenSecret too, or leave it out");
  }
  return {};
}

Result<> check_s3(const S3Source& s3) {
  if (!s3.endpoint.empty()) {
    constexpr std::string_view example = "https://s3.example.org:9000";
    TRY(check_web_url("s3.endpoint", s3.endpoint, example));
    if (!s3.endpoint.ends_with(formatted("://{}", authority_of(s3.endpoint)))) {
      return fail_field("s3.endpoint", "it has a path",
                        formatted("write it as {}, and give s3.bucket apart", example));
    }
  }
  if (!has_only(s3.region, "-_")) {
    return fail_field("s3.region", quote(s3.region) + " cannot be a region",
                      "give one such as eu-west-1");
  }
  if (s3.bucket.empty() || s3.bucket.starts_with('.') || !has_only(s3.bucket, "-._")) {
    return fail_field("s3.bucket",
                      s3.bucket.empty() ? "it is missing" : "it is not a bucket's name",
                      "give the name alone, and a folder in it as s3.prefix");
  }
  if (s3.prefix.starts_with('/')) {
    return fail_field("s3.prefix", "the keys in a bucket do not begin with a slash", "remove it");
  }
  if (!is_line(s3.prefix)) {
    return fail_field("s3.prefix", "it is too long, or has a control character",
                      "give a folder of the bucket, such as train/images");
  }
  if (s3.access_key_secret.empty() == s3.secret_key_secret.empty()) return {};
  return fail_field(s3.access_key_secret.empty() ? "s3.accessKeySecret" : "s3.secretKeySecret",
                    "it is missing", "give both keys, or neither for a public bucket");
}

Result<> check_files(std::string_view field, const std::map<std::string, std::string>& files) {
  if (files.size() > limits::data_source_files) {
    return fail_field(field, formatted("a source may have {} files", limits::data_source_files),
                      "keep them in a Git repository or a bucket");
  }
  std::int64_t size = 0;
  for (const auto& [name, content] : files) {
    size += std::ssize(content);
    if (name.empty() || name.size() > NAME_MAX || name.find('/') != std::string::npos ||
        !is_plain_path(formatted("/{}", name))) {
      return fail_field(field, quote(name) + " cannot be a file's name",
                        "give a name with no directory, such as settings.yaml");
    }
  }
  if (size <= limits::config_files.count) return {};
  return fail_field(field, "together they are over " + format_bytes(limits::config_files),
                    "keep them in a Git repository or a bucket", ErrorCode::TooLarge);
}

Result<> check_path(std::string_view field, const std::string& path) {
  if (is_plain_path(path)) return {};
  return fail_field(field, quote(path) + " is not a plain absolute path",
                    "begin it with /, and use no . or .. in it");
}

Result<> check_mount_path(const std::string& path) {
  TRY(check_path("mountPath", path));
  if (path.find_first_of(":,\"\\") != std::string::npos) {
    return fail_field("mountPath", R"(it has one of : , " \, which runtimes read as separators)",
                      "choose another, such as /data/NAME");
  }
  const bool is_systems =
      is_among(path, "/ /bin /etc /lib /lib64 /run /sbin /tmp /usr /usr/bin /usr/lib /var") ||
      lies_within(path, "/proc") || lies_within(path, "/sys") || lies_within(path, "/dev") ||
      path.starts_with("/tmp/drover-");
  if (!is_systems) return {};
  return fail_field("mountPath", "a container needs its own " + quote(path),
                    "choose another, such as /data/NAME");
}

Result<> check_claim(const std::string& name) {
  if (!is_dns_subdomain(name)) {
    return fail_field("pvc", quote(name) + " cannot be a claim's name",
                      "give one of those that `kubectl get pvc` lists in the project's namespace");
  }
  if (!name.starts_with(own_object_prefix)) return {};
  return fail_field("pvc",
                    formatted("claims whose names begin with {} hold workloads' own directories",
                              own_object_prefix),
                    "make a claim of another name");
}

Result<> check_kind(const DataSource& source) {
  std::vector<std::string> kinds;
  if (!source.host_path.empty()) kinds.emplace_back("hostPath");
  if (source.git) kinds.emplace_back("git");
  if (source.s3) kinds.emplace_back("s3");
  if (!source.secret_files.empty()) kinds.emplace_back("secretFiles");
  if (!source.config_files.empty()) kinds.emplace_back("configFiles");
  if (!source.pvc.empty()) kinds.emplace_back("pvc");
  if (kinds.empty()) {
    return fail(ErrorCode::Invalid, "the data source does not say where its data is",
                "give one of hostPath, git, s3, secretFiles, configFiles and pvc");
  }
  if (kinds.size() == 1) return {};
  return fail_field(kinds[1], "a data source is of one kind, and this has " + join(kinds, " and "),
                    "make a source for each");
}

Result<> check(const DataSource& source) {
  TRY(check_data_source_name("name", source.name));
  if (!is_line(source.description)) {
    return fail_field("description", formatted("it is not one line of {} bytes", longest_text),
                      "shorten it");
  }
  TRY(check_kind(source));
  if (!source.mount_path.empty()) TRY(check_mount_path(source.mount_path));
  if (!source.host_path.empty()) TRY(check_path("hostPath", source.host_path));
  if (!source.pvc.empty()) TRY(check_claim(source.pvc));
  if (source.git) TRY(check_git(*source.git));
  if (source.s3) TRY(check_s3(*source.s3));
  TRY(check_files("secretFiles", source.secret_files));
  TRY(check_files("configFiles", source.config_files));
  for (const auto& [field, secret] : source.secrets()) TRY(check_secret_name(field, secret));
  return {};
}

void drop_last_slashes(std::string& text) {
  while (text.size() > 1 && text.ends_with('/')) text.pop_back();
}

}  // namespace

Result<DataSource> read_data_source(const Value& document) {
  DataSource source = TRY(from_value<DataSource>(document));
  drop_last_slashes(source.host_path);
  drop_last_slashes(source.mount_path);
  if (source.s3) drop_last_slashes(source.s3->endpoint);
  if (Result<> checked = check(source); !checked) {
    checked.error().line = line_of(document, checked.error().field);
    return fail(checked.error());
  }
  return source;
}

}  // namespace drover
