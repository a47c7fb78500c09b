#include "runner/containers/docker_command_line.h"

#include <ranges>

#include "base/text.h"

namespace drover::runner::containers::docker_command {
namespace {

/// The options of one action: Docker's, and then those of podman's that people use.
struct Syntax {
  std::string_view flags;
  std::string_view valued;
  std::string_view letters;  ///< Each as "x:long-name".
  bool ends_at_operand = false;
};

constexpr Syntax run_syntax{
    "detach disable-content-trust help init interactive no-healthcheck oom-kill-disable privileged "
    "publish-all quiet read-only rm sig-proxy tty use-api-socket "
    "env-host http-proxy no-hosts passwd read-only-tmpfs replace rmi tls-verify unsetenv-all",
    "add-host annotation attach blkio-weight blkio-weight-device cap-add cap-drop cgroup-parent "
    "cgroupns cidfile cpu-period cpu-quota cpu-rt-period cpu-rt-runtime cpu-shares cpus "
    "cpuset-cpus cpuset-mems detach-keys device device-cgroup-rule device-read-bps "
    "device-read-iops device-write-bps device-write-iops dns dns-opt dns-option dns-search "
    "domainname entrypoint env env-file expose gpus group-add health-cmd health-interval "
    "health-retries health-start-interval health-start-period health-timeout hostname ip ip6 ipc "
    "isolation kernel-memory label label-file link link-local-ip log-driver log-opt mac-address "
    "memory memory-reservation memory-swap memory-swappiness mount name net net-alias network "
    "network-alias oom-score-adj pid pids-limit platform publish pull restart runtime security-opt "
    "shm-size stop-signal stop-timeout storage-opt sysctl tmpfs ulimit user userns uts volume "
    "volume-driver volumes-from workdir "
    "arch cgroups gidmap os pod secret timeout tz uidmap umask unsetenv",
    "a:attach c:cpu-shares d:detach e:env h:hostname i:interactive l:label m:memory p:publish "
    "P:publish-all q:quiet t:tty u:user v:volume w:workdir",
    true};
constexpr Syntax transfer_syntax{"all-tags disable-content-trust help quiet tls-verify",
                                 "platform arch os", "a:all-tags h:help q:quiet"};
constexpr Syntax login_syntax{"help password-stdin all get-login tls-verify", "password username",
                              "h:help p:password u:username"};

std::string long_name_of(char letter, const Syntax& syntax) {
  for (const std::string_view pair : split(syntax.letters, ' ')) {
    if (pair[0] == letter) return std::string(pair.substr(2));
  }
  return {};
}

Option long_option(std::string_view word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string_view::npos) return {std::string(word.substr(2))};
  return {std::string(word.substr(2, equals - 2)), std::string(word.substr(equals + 1))};
}

/// Of a word such as "-it", "-p80:80" or "-de". The last may still lack its value.
Result<Options> short_options(std::string_view word, const Syntax& syntax) {
  Options found;
  for (std::size_t at = 1; at < word.size(); ++at) {
    std::string name = long_name_of(word[at], syntax);
    if (name.empty()) {
      return fail(ErrorCode::Invalid, formatted("unknown option -{} in {}",
                                                printable(word.substr(at, 1)), quote(word)));
    }
    const std::string_view after = word.substr(at + 1);
    const bool has_value =
        after.starts_with('=') || (!after.empty() && is_among(name, syntax.valued));
    found.push_back({std::move(name)});
    if (has_value) {
      found.back().value = after.substr(after.starts_with('=') ? 1 : 0);
      break;
    }
  }
  return found;
}

Failure unknown_option(std::string_view name, const Syntax& syntax) {
  Words known;
  for (const std::string_view names : {syntax.flags, syntax.valued}) {
    for (const std::string_view each : split(names, ' ')) known.emplace_back(each);
  }
  const auto meant = nearest(name, known);
  return fail(ErrorCode::Invalid, "unknown option --" + printable(name),
              meant ? formatted("did you mean --{}?", *meant)
                    : formatted("to pass it on as it is, write --{0}=VALUE, or --{0}=true",
                                printable(name)));
}

}  // namespace

std::string Option::word() const {
  return value ? formatted("--{}={}", name, *value) : "--" + name;
}

std::string Line::action() const {
  if (verb.empty()) return {};
  const std::string& last = verb.back();
  if (verb.front() == "container" && is_among(last, "ls list")) return "ps";
  const bool is_alias = verb.size() == 1 ||
                        (verb.front() == "container" && is_among(last, "run create ps")) ||
                        (verb.front() == "image" && is_among(last, "pull push")) || last == "build";
  return is_alias ? last : join(verb, " ");
}

Result<Line> read_line(const Words& words) {
  Line line;
  auto word = words.begin();
  for (; word != words.end() && word->starts_with('-'); ++word) {
    const std::string name = word->substr(0, word->starts_with("--") ? word->find('=') : 2);
    if (is_among(name, "-H --host -c --context --config") || name.starts_with("--tls")) {
      return fail(ErrorCode::Unsupported,
                  formatted("a workload's docker command does not take {}", printable(name)),
                  "for another daemon or configuration, set `docker: false` in the spec");
    }
    line.global.push_back(*word);
    if (is_among(*word, "-l --log-level") && word + 1 != words.end()) {
      line.global.back() = "--log-level=" + *++word;
    }
  }
  if (word != words.end()) line.verb.push_back(*word++);
  if (word != words.end() && is_among(line.verb.front(), "container image builder buildx") &&
      !word->starts_with('-')) {
    line.verb.push_back(*word++);
  }
  line.rest.assign(word, words.end());
  return line;
}

std::optional<std::string> Arguments::value_of(std::string_view name) const {
  for (const Option& option : std::views::reverse(options)) {
    if (option.name == name) return option.value.value_or("true");
  }
  return std::nullopt;
}

bool Arguments::is_on(std::string_view flag) const {
  return is_among(to_lower(value_of(flag).value_or("false")), "true t 1");
}

Words Arguments::option_words() const {
  Words words;
  words.reserve(options.size());
  for (const Option& option : options) words.push_back(option.word());
  return words;
}

Result<Arguments> read_arguments(const Line& line) {
  const std::string action = line.action();
  const Syntax& syntax = is_among(action, "run create")  ? run_syntax
                         : is_among(action, "pull push") ? transfer_syntax
                                                         : login_syntax;
  Arguments read;
  for (auto word = line.rest.begin(); word != line.rest.end(); ++word) {
    const bool is_option = word->size() > 1 && word->starts_with('-');
    if (*word == "--" || (!is_option && syntax.ends_at_operand)) {
      read.operands.insert(read.operands.end(), word + (is_option ? 1 : 0), line.rest.end());
      break;
    }
    if (!is_option) {
      read.operands.push_back(*word);
      continue;
    }
    if (word->starts_with("--")) {
      read.options.push_back(long_option(*word));
    } else {
      const Options several = TRY(short_options(*word, syntax));
      read.options.insert(read.options.end(), several.begin(), several.end());
    }
    Option& option = read.options.back();
    if (option.value || is_among(option.name, syntax.flags)) continue;
    // To guess whether it takes the next word is to guess which word is the image.
    if (!is_among(option.name, syntax.valued)) return unknown_option(option.name, syntax);
    if (++word == line.rest.end()) {
      return fail(ErrorCode::Invalid, formatted("--{} needs a value", option.name));
    }
    option.value = *word;
  }
  return read;
}

Options options_in(const Words& words) {
  Options options;
  for (const std::string& word : words) {
    if (word.starts_with("--")) {
      options.push_back(long_option(word));
    } else if (!options.empty()) {
      options.back().value = word;
    }
  }
  return options;
}

}  // namespace drover::runner::containers::docker_command
