#include "formats/script/other_schedulers.h"

#include <algorithm>

#include "base/text.h"

namespace drover::formats {
namespace {

constexpr auto npos = std::string_view::npos;

using Pair = std::pair<std::string_view, std::string_view>;

// Flags and resources whose values sbatch reads as they are.
constexpr Pair pbs_flags[] = {{"-A", "account"}, {"-N", "job-name"}, {"-q", "partition"},
                              {"-J", "array"},   {"-t", "array"},    {"-d", "chdir"},
                              {"-w", "chdir"},   {"-h", "hold"}};
constexpr Pair pbs_resources[] = {{"mem", "mem"},
                                  {"pmem", "mem-per-cpu"},
                                  {"ncpus", "mincpus"},
                                  {"ppn", "ntasks-per-node"},
                                  {"mpiprocs", "ntasks-per-node"},
                                  {"ompthreads", "cpus-per-task"},
                                  {"gpus", "gpus-per-node"},
                                  {"ngpus", "gpus-per-node"}};
constexpr Pair lsf_flags[] = {{"-P", "account"}, {"-q", "partition"},   {"-cwd", "chdir"},
                              {"-i", "input"},   {"-M", "mem-per-cpu"}, {"-nnodes", "nodes"},
                              {"-H", "hold"},    {"-x", "exclusive"}};

/// The text before and after the first `separator`.
Pair cut(std::string_view text, char separator) {
  const auto at = text.find(separator);
  return {text.substr(0, at), at == npos ? "" : text.substr(at + 1)};
}

class Translator {
 public:
  Translator(const Directive& directive, std::vector<Error>& warnings)
      : directive_(directive), warnings_(warnings) {}

  void pbs(std::string_view flag, std::string_view value) {
    if (add_listed(pbs_flags, flag, value)) return;
    // Errors go with the output, and the whole environment is passed on, by default.
    if (flag == "-V" || (flag == "-j" && value == "oe")) return;
    if (flag == "-l") {
      for (const std::string_view resource : split(value, ',')) pbs_resource(resource);
    } else if (flag == "-o" || flag == "-e") {
      const bool is_directory = value.ends_with('/');
      add(flag == "-o" ? "output" : "error",
          is_directory ? formatted("{}%x.{}%j", value, flag[1]) : std::string(value));
    } else if (flag == "-v") {
      add("export", formatted("ALL,{}", value));
    } else if (flag == "-r") {
      add(value == "y" ? "requeue" : "no-requeue", "");
    } else if (flag == "-W" && value.starts_with("depend=")) {
      add("dependency", cut(value, '=').second);
    } else {
      ignore(flag, value);
    }
  }

  void lsf(std::string_view flag, std::string_view value) {
    if (add_listed(lsf_flags, flag, value)) return;
    if (flag == "-J") {
      const auto bracket = value.find('[');
      add("job-name", value.substr(0, bracket));
      if (bracket != npos) add("array", value.substr(bracket));
    } else if (flag == "-o" || flag == "-oo" || flag == "-e" || flag == "-eo") {
      add(flag[1] == 'o' ? "output" : "error", from_lsf_pattern(value));
    } else if (flag == "-n") {
      add("ntasks", cut(value, ',').first);
    } else if (flag == "-W") {  // [hours:]minutes
      add("time", formatted("{}:00", value));
    } else if (flag == "-gpu" && value.starts_with("num=")) {
      const auto [count, settings] = cut(value.substr(4), ':');
      add("gpus-per-node", cut(count, '/').first);
      if (!settings.empty()) ignore(flag, settings);
    } else if (flag == "-R" && value.starts_with("span[ptile=") && value.ends_with(']')) {
      add("ntasks-per-node", cut(cut(value, '=').second, ']').first);
    } else if (flag == "-R" && value == "span[hosts=1]") {
      add("nodes", "1");
    } else {
      ignore(flag, value);
    }
  }

  std::vector<std::pair<std::string_view, std::string>> translated;

 private:
  void pbs_resource(std::string_view resource) {
    const auto [name, value] = cut(resource, '=');
    if (name == "walltime") {  // [[hours:]minutes:]seconds
      add("time", formatted("{}{}", value.find(':') == npos ? "0:" : "", value));
    } else if (name == "nodes" || name == "select") {
      for (const std::string_view part : split(value, ':')) {
        const auto [key, amount] = cut(part, '=');
        if (parse_integer(part)) {
          add("nodes", part);
        } else if (!add_listed(pbs_resources, key, amount)) {
          ignore("-l", part);
        }
      }
    } else if (!add_listed(pbs_resources, name, value)) {
      ignore("-l", resource);
    }
  }

  static std::string from_lsf_pattern(std::string_view given) {
    std::string pattern(given);
    for (std::size_t at = 1; at < pattern.size(); ++at) {
      if (pattern[at - 1] == '%' && pattern[at] == 'J') pattern[at] = 'A';
      if (pattern[at - 1] == '%' && pattern[at] == 'I') pattern[at] = 'a';
    }
    return pattern;
  }

  bool add_listed(std::span<const Pair> list, std::string_view key, std::string_view value) {
    const auto entry = std::ranges::find(list, key, &Pair::first);
    if (entry != list.end()) add(entry->second, value);
    return entry != list.end();
  }

  void add(std::string_view option, std::string_view value) {
    translated.emplace_back(option, value);
  }

  void ignore(std::string_view flag, std::string_view value) {
    const std::string given = formatted("{} {}", flag, value);
    warnings_.push_back({.message = formatted("{} {} has no effect here",
                                              directive_.dialect == Dialect::pbs ? "#PBS" : "#BSUB",
                                              quote(trim(given))),
                         .hint = "if the job needs it, write it as an #SBATCH line",
                         .line = directive_.line});
  }

  const Directive& directive_;
  std::vector<Error>& warnings_;
};

}  // namespace

Result<> translate_directive(const Directive& directive, sbatch::Options& options,
                             std::vector<Error>& warnings) {
  const std::vector<std::string> words = TRY(words_of(directive));
  Translator translator(directive, warnings);
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string_view flag = words[i];
    std::string_view value;
    if (directive.dialect == Dialect::pbs && flag.size() > 2 && flag.starts_with('-')) {
      value = flag.substr(2);
      flag = flag.substr(0, 2);
    } else if (i + 1 < words.size() && !words[i + 1].starts_with('-')) {
      value = words[++i];
    }
    if (directive.dialect == Dialect::pbs) {
      translator.pbs(flag, value);
    } else {
      translator.lsf(flag, value);
    }
  }
  for (const auto& [name, value] : translator.translated) {
    TRY(options.add(name, value, directive.line));
  }
  return {};
}

}  // namespace drover::formats
