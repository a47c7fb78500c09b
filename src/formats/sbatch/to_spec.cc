#include "formats/sbatch/to_spec.h"

#include <set>

#include "base/text.h"
#include "formats/sbatch/begin_time.h"
#include "formats/sbatch/dependencies.h"
#include "formats/sbatch/values.h"
#include "model/limits.h"
#include "model/mail_address.h"

namespace drover::formats::sbatch {
namespace {

/// Options that Slurm repeats in a variable, as they were given.
constexpr std::pair<std::string_view, std::string_view> repeated_in_variables[] = {
    {"cpus-per-gpu", "SLURM_CPUS_PER_GPU"},
    {"dependency", "SLURM_JOB_DEPENDENCY"},
    {"distribution", "SLURM_DISTRIBUTION"},
    {"export", "SLURM_EXPORT_ENV"},
    {"gpus", "SLURM_GPUS"},
    {"gpus-per-node", "SLURM_GPUS_PER_NODE"},
    {"gpus-per-socket", "SLURM_GPUS_PER_SOCKET"},
    {"gpus-per-task", "SLURM_GPUS_PER_TASK"},
    {"licenses", "SLURM_JOB_LICENSES"},
    {"ntasks-per-core", "SLURM_NTASKS_PER_CORE"},
    {"ntasks-per-gpu", "SLURM_NTASKS_PER_GPU"},
    {"ntasks-per-socket", "SLURM_NTASKS_PER_SOCKET"},
    {"qos", "SLURM_JOB_QOS"},
    {"threads-per-core", "SLURM_THREADS_PER_CORE"},
    {"tres-per-task", "SLURM_TRES_PER_TASK"},
};

/// Copies the text of an option, if it was given, to `target`, which is the spec's `field`.
const Option* copy_text(const Options& options, std::string_view name, SpecFile& file,
                        std::string_view field, std::string& target) {
  const Option* option = options.last(name);
  if (option == nullptr || option->value.empty()) return option;
  target = option->value;
  note_source(file, field, *option);
  if (option->line > 0 && target.find('$') != std::string::npos) {
    warn(file, *option, quote(target) + " is taken as it is: a directive expands no variables",
         "write the value out; in a file's name, %j is the job's id and %u the user");
  }
  return option;
}

void apply_names(const Options& options, SpecFile& file) {
  WorkloadSpec& spec = file.spec;
  if (const Option* name = copy_text(options, "job-name", file, "name", spec.name)) {
    spec.batch->job_name = name->value;
  }
  if (const Option* account = copy_text(options, "account", file, "project", spec.project)) {
    spec.batch->account = account->value;
  }
  if (const Option* partition = copy_text(options, "partition", file, "queue", spec.queue)) {
    spec.batch->partition = partition->value;
    spec.queue = spec.queue.substr(0, spec.queue.find(','));
    if (spec.queue != partition->value) {
      warn_locally(file, *partition, "of several partitions only the first that exists is used");
    }
  }
  if (const Option* comment = options.last("comment")) {
    std::string text = printable(comment->value);
    if (text.size() > limits::name_length) {
      std::size_t end = limits::name_length;
      while (utf8_length(std::string_view(text).substr(end)) == 0) --end;
      text.resize(end);
      warn_locally(file, *comment,
                   formatted("it is cut to a label's {} bytes", limits::name_length));
    }
    spec.labels["comment"] = text;
    note_source(file, "labels", *comment);
  }
}

Result<> apply_times(const Options& options, TimePoint now, SpecFile& file) {
  const auto limit = TRY(options.read("time", parse_time_limit));
  if (limit && limit->value > 0s) {
    file.spec.time_limit = limit->value;
    file.spec.batch->time_limit_seconds = limit->value / 1s;
    note_source(file, "timeLimit", *limit->option);
  }
  if (const auto signal = TRY(options.read("signal", parse_time_limit_signal))) {
    file.spec.time_limit_signal = signal->value;
    note_source(file, "timeLimitSignal", *signal->option);
  }
  if (const Option* begin = options.last("begin")) {
    const Result<TimePoint> time = parse_begin_time(begin->value, now);
    if (!time) return fail(begin->blame(time.error()));
    file.spec.begin = *time;
    note_source(file, "begin", *begin);
  }
  return {};
}

Result<bool> parse_yes_or_no(std::string_view text) {
  const std::string word = to_lower(text);
  if (word == "yes" || word == "no") return word == "yes";
  return fail(ErrorCode::Invalid, quote(text) + " is not yes or no", "write one of those");
}

Result<> apply_dependencies(const Options& options, SpecFile& file) {
  const auto kills = TRY(options.read("kill-on-invalid-dep", parse_yes_or_no));
  if (kills && !kills->value) {
    warn(file, *kills->option,
         "it has no effect here: a job whose dependency can no longer be met is always stopped");
  }
  const auto given = TRY(options.read("dependency", parse_dependencies));
  if (!given) return {};
  file.spec.depends_on = given->value.workloads;
  file.spec.depends_on_any = given->value.any;
  file.spec.singleton = given->value.singleton;
  if (!file.spec.depends_on.empty()) note_source(file, "dependsOn", *given->option);
  if (file.spec.singleton) note_source(file, "singleton", *given->option);
  if (given->value.has_idle_delay) {
    warn(file, *given->option, "+MINUTES has no effect but with after:, as under Slurm");
  }
  return {};
}

Result<> apply_queueing(const Options& options, SpecFile& file) {
  if (const auto array = TRY(options.read("array", Array::parse))) {
    file.spec.array = array->value;
    file.spec.batch->array = array->option->value;
    note_source(file, "array", *array->option);
  }
  file.spec.hold = options.last("hold") != nullptr;
  for (const Option& option : options.all()) {
    if (option.kind->name != "requeue" && option.kind->name != "no-requeue") continue;
    file.spec.preemptible = file.spec.batch->requeue = option.kind->name == "requeue";
    note_source(file, "preemptible", option);
  }
  return apply_dependencies(options, file);
}

Result<bool> parse_appends(std::string_view text) {
  const std::string mode = to_lower(text);
  if (mode.starts_with('a') || mode.starts_with('t')) return mode.starts_with('a');
  return fail(ErrorCode::Invalid, quote(text) + " is not a mode", "write append or truncate");
}

Result<> apply_files(const Options& options, SpecFile& file) {
  Streams& streams = file.spec.streams;
  streams.output = file.spec.array ? "slurm-%A_%a.out" : "slurm-%j.out";
  copy_text(options, "input", file, "streams.input", streams.input);
  copy_text(options, "output", file, "streams.output", streams.output);
  copy_text(options, "error", file, "streams.error", streams.error);
  copy_text(options, "chdir", file, "workDir", file.spec.work_dir);
  for (std::string* name : {&streams.input, &streams.output, &streams.error}) {
    if (to_lower(*name) == "none") *name = "/dev/null";
  }
  if (streams.error == streams.output) streams.error.clear();
  if (const auto mode = TRY(options.read("open-mode", parse_appends))) streams.append = mode->value;
  return {};
}

/// Nothing for a type that Drover has no notice for. Slurm's END is any end, a failure too.
std::vector<NoticeKind> kinds_for_mail_type(const std::string& type) {
  using Kind = NoticeKind;
  if (type == "begin") return {Kind::began};
  if (type == "end") return {Kind::ended, Kind::failed};
  if (type == "fail") return {Kind::failed};
  if (type == "requeue") return {Kind::preempted};
  if (type == "all") return {Kind::began, Kind::ended, Kind::failed, Kind::preempted};
  return {};
}

/// Several uses of --mail-type add up. Mail is never a reason to refuse a job.
void apply_mail(const Options& options, SpecFile& file) {
  std::set<NoticeKind> kinds;
  for (const Option& option : options.all()) {
    if (option.kind->name != "mail-type") continue;
    // NONE cancels its own list, and no other.
    if (formatted(",{},", to_lower(option.value)).find(",none,") != std::string::npos) continue;
    for (const std::string_view word : split(option.value, ',')) {
      const std::vector<NoticeKind> more = kinds_for_mail_type(to_lower(word));
      kinds.insert(more.begin(), more.end());
      if (more.empty()) {
        warn(file, option, quote(word) + " has no effect here",
             "Drover sends BEGIN, END, FAIL and REQUEUE, or ALL of them");
      }
    }
  }
  if (kinds.empty()) return;
  file.spec.notify = Notify{.on = std::vector(kinds.begin(), kinds.end())};
  note_source(file, "notify", *options.last("mail-type"));
  const Option* user = options.last("mail-user");
  if (user == nullptr) return;
  if (is_mail_address(user->value)) {
    file.spec.notify->email = user->value;
  } else {
    warn(file, *user, quote(user->value) + " is not one mail address, so mail goes to your own",
         "write it out, as in ada@example.org");
  }
}

/// Splits at commas that are outside quotes, and drops the quotes.
std::vector<std::string> split_export_list(std::string_view list) {
  std::vector<std::string> items(1);
  char open_quote = 0;
  for (std::size_t at = 0; at < list.size(); ++at) {
    const char c = list[at];
    if (open_quote != 0 && c == open_quote) {
      open_quote = 0;
    } else if (open_quote == 0 && (c == '"' || c == '\'') && list.find(c, at + 1) < list.size()) {
      open_quote = c;
    } else if (open_quote == 0 && c == ',') {
      items.emplace_back();
    } else {
      items.back() += c;
    }
  }
  return items;
}

}  // namespace

void apply_export(const Options& options, const Environment& callers, SpecFile& file) {
  Environment& passed_on = file.spec.origin.env;
  const Option* option = options.last("export");
  if (option == nullptr) {
    passed_on = callers;
    return;
  }
  for (const auto& variable : callers) {
    if (variable.first.starts_with("SLURM_")) passed_on.insert(variable);
  }
  for (const std::string& item : split_export_list(option->value)) {
    if (const auto equals = item.find('='); equals != std::string::npos) {
      file.spec.env[item.substr(0, equals)] = item.substr(equals + 1);
      note_source(file, "env", *option);
    } else if (to_lower(item) == "all") {
      passed_on = callers;
      std::erase_if(file.spec.env, [&](const auto& set) { return callers.contains(set.first); });
    } else if (const auto variable = callers.find(item); variable != callers.end()) {
      passed_on.insert(*variable);
    }
  }
}

void note_source(SpecFile& file, std::string_view field, const Option& option) {
  Value* part = &file.lines;
  for (const std::string_view key : split(field, '.')) part = &part->at(key);
  part->line = option.line;
}

void warn(SpecFile& file, const Option& option, std::string message, std::string hint) {
  file.warnings.push_back(option.blame({.message = std::move(message), .hint = std::move(hint)}));
}

void warn_locally(SpecFile& file, const Option& option, std::string message, std::string hint) {
  warn(file, option, std::move(message), std::move(hint));
  file.warnings.back().code = ErrorCode::Unsupported;
}

Result<> apply_options(const Options& options, const Surroundings& surroundings, SpecFile& file) {
  file.spec.batch.emplace();
  apply_names(options, file);
  TRY(apply_times(options, surroundings.now, file));
  TRY(apply_resource_options(options, file));
  TRY(apply_queueing(options, file));
  TRY(apply_files(options, file));
  apply_mail(options, file);
  keep_for_slurm(options, file);
  apply_export(options, surroundings.env, file);
  for (const auto& [name, variable] : repeated_in_variables) {
    const Option* option = options.last(name);
    if (option != nullptr) file.spec.batch->variables[std::string(variable)] = option->value;
  }
  for (const Option& option : options.all()) {
    const OptionKind& kind = *option.kind;
    if (kind.why_idle.empty() || (surroundings.is_slurm_command && kind.concerns_command()))
      continue;
    file.warnings.push_back(
        {.code = is_passed_on(kind) ? ErrorCode::Unsupported : ErrorCode::Invalid,
         .message = formatted("--{} has no effect here: {}", kind.name, kind.why_idle),
         .line = option.line});
  }
  return {};
}

}  // namespace drover::formats::sbatch
