// A Git repository, by the node's own git.

#include <fcntl.h>

#include <algorithm>

#include "base/text.h"
#include "os/file.h"
#include "runner/sources/kinds.h"
#include "runner/sources/s3_request.h"
#include "runner/tool.h"

namespace drover::runner::sources {
namespace {

using protocol::Repository;

bool mentions(const std::string& text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(
      phrases, [&](std::string_view phrase) { return text.find(phrase) != std::string::npos; });
}

/// The first line of git's or ssh's own that tells of a failure. A server's words are left out.
std::string gist_of(std::string_view errors) {
  for (const std::string_view line : split(errors, '\n')) {
    if (!line.starts_with("fatal: ") && !line.starts_with("error: ") && !line.starts_with("ssh: "))
      continue;
    return printable(trim(line.substr(line.find(' '), 300)));
  }
  return "it gave no reason";
}

Failure explain(const Repository& repository, const std::string& errors) {
  const std::string& url = repository.url;
  const std::string text = to_lower(errors);
  if (mentions(text, {"authentication failed", "could not read username", "could not read password",
                      "returned error: 401", "returned error: 403"})) {
    if (repository.token.empty()) {
      return fail(ErrorCode::Unauthenticated, formatted("the server of {} asks for a token", url),
                  "check the URL; for a private repository, give the source git.tokenSecret");
    }
    return fail(ErrorCode::Unauthenticated, formatted("the server of {} refused the token", url),
                "check the secret's value, its rights to the repository, and git.username");
  }
  if (mentions(text, {"permission denied (", "host key verification failed"})) {
    return fail(
        ErrorCode::Unauthenticated,
        formatted("SSH to {} failed: {}", url,
                  mentions(text, {"host key verification"}) ? "its host key is not known"
                                                            : "it takes none of your keys"),
        formatted("`git ls-remote {}` must work on {} without a question", url, this_node()));
  }
  if (mentions(text, {"returned error: 30"})) {
    return fail(ErrorCode::Invalid,
                formatted("{} redirects elsewhere, and a token is not sent after it", url),
                "give the source the repository's own URL, which often ends with .git");
  }
  if (mentions(text, {"' not found", "repository not found", "returned error: 404",
                      "not appear to be a git repository", "is this a git repository"})) {
    return fail(ErrorCode::NotFound, formatted("there is no repository {}", url),
                "check the URL; some servers say the same of one that you may not read");
  }
  if (mentions(text, {"could not resolve", "failed to connect", "couldn't connect", "timed out",
                      "connection refused", "ssh: connect to host"})) {
    return fail(ErrorCode::Unavailable,
                formatted("{} cannot reach the server: {}", this_node(), gist_of(errors)),
                "check the URL; if the node needs a proxy, give the workload https_proxy");
  }
  return fail(ErrorCode::Unavailable, "git failed: " + gist_of(errors));
}

/// The line in which git's `store` helper finds the token, for that one server.
std::string credential_line(const Repository& repository) {
  const std::string_view url = repository.url;
  const std::size_t host = url.find("://") + 3;
  return formatted("{}{}:{}@{}\n", url.substr(0, host), uri_encode(repository.username),
                   uri_encode(repository.token), url.substr(host, url.find('/', host) - host));
}

class Git {
 public:
  Git(std::string program, const Fetch& copy) : program_(std::move(program)), copy_(copy) {}

  Result<> clone(const Repository& repository) const {
    std::vector<std::string> words{"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=300"};
    const std::string token_file = copy_.launch.setup->private_dir + "/git-credentials";
    if (!repository.token.empty()) {
      const Fd file = TRY(os::open_file(token_file, O_WRONLY | O_CREAT | O_TRUNC));
      TRY(os::write_all(file.get(), credential_line(repository)));
      // The empty helper puts the owner's own aside, which would keep the token.
      words.insert(words.end(), {"-c", "credential.helper=", "-c", "credential.useHttpPath=false",
                                 "-c", "credential.helper=store --file=" + shell_quote(token_file),
                                 "-c", "credential.username=" + repository.username, "-c",
                                 "http.followRedirects=false"});
    }
    words.insert(words.end(), {"clone", "--progress", "--no-checkout", "--no-recurse-submodules",
                               "--origin=origin", "--", repository.url, copy_.directory});
    const Result<ToolEnd> end = run(std::move(words));
    ::unlink(token_file.c_str());
    if (!end) return fail(end.error());
    if (end->exit_code != 0) return explain(repository, end->errors);
    return {};
  }

  Result<> check_out(const Repository& repository) const {
    const std::string revision = repository.revision.empty() ? "HEAD" : repository.revision;
    if (!TRY(has(revision)) && !TRY(has("refs/remotes/origin/" + revision))) {
      return fail(
          ErrorCode::NotFound,
          formatted("{} has no {}", repository.url,
                    repository.revision.empty() ? "default branch"
                                                : "branch, tag or commit " + quote(revision)),
          "give the source one that it has as git.revision");
    }
    const ToolEnd end = TRY(run(
        {"-C", copy_.directory, "checkout", "--progress", "--force", "--guess", revision, "--"}));
    if (end.exit_code == 0) return {};
    return fail(ErrorCode::Unavailable, "git cannot check it out: " + gist_of(end.errors));
  }

 private:
  Result<bool> has(const std::string& revision) const {
    return TRY(run({"-C", copy_.directory, "rev-parse", "--verify", revision + "^{commit}"}))
               .exit_code == 0;
  }

  Result<ToolEnd> run(std::vector<std::string> words) const {
    words.insert(words.begin(), {program_, "-c", "core.askPass="});
    std::vector<std::string> environment = tool_environment(copy_.launch);
    environment.insert(environment.end(),
                       {"GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=https:http:ssh",
                        "GIT_SSH_COMMAND=ssh -o BatchMode=yes -o ForwardAgent=no"});
    if (const auto authorities = value_in(environment, "SSL_CERT_FILE")) {
      set_variable(environment, "GIT_SSL_CAINFO", *authorities);
    }
    return run_tool(
        {.arguments = std::move(words),
         .environment = std::move(environment),
         .on_line = [&](std::string_view line) {
           if (line.starts_with("Receiving objects:") || line.starts_with("Resolving deltas:") ||
               line.starts_with("Updating files:")) {
             copy_.tell(printable(to_lower(line.substr(0, 1)).append(trim(line).substr(1))));
           }
         }});
  }

  std::string program_;
  const Fetch& copy_;
};

}  // namespace

Result<> clone_repository(const Repository& repository, const Fetch& copy) {
  auto program = find_tool(copy.launch, "git");
  if (!program) {
    return fail(ErrorCode::Unsupported, this_node() + " has no git", "have it installed there");
  }
  const Git git(std::move(*program), copy);
  TRY(git.clone(repository));
  return git.check_out(repository);
}

}  // namespace drover::runner::sources
