// The options that a real Slurm is to see, word for word.

#include "formats/sbatch/to_spec.h"
#include "model/slurm_options.h"

namespace drover::formats::sbatch {
namespace {

std::string word_for(const Option& option) {
  const bool is_bare = option.value.empty() && option.kind->argument != Argument::required;
  return formatted("--{}{}{}", option.kind->name, is_bare ? "" : "=", option.value);
}

}  // namespace

bool is_passed_on(const OptionKind& kind) {
  return may_pass_to_slurm(kind.name) && !kind.name.starts_with("mail-");
}

void keep_for_slurm(const Options& options, SpecFile& file) {
  WorkloadSpec& spec = file.spec;
  BatchRequest request{.resources = spec.resources, .pods = spec.pod_count()};
  const auto pass_on = [&](std::string word, int line) {
    spec.slurm_options.push_back(std::move(word));
    file.lines.at("slurmOptions").items.emplace_back().line = line;
  };
  for (const Option& option : options.all()) {
    if (options.last(option.kind->name) != &option) continue;
    if (size_kind_of(option.kind->name)) {
      request.options.push_back(word_for(option));
    } else if (is_passed_on(*option.kind)) {
      pass_on(word_for(option), option.line);
    }
  }
  for (const UnknownOption& option : options.unknown()) pass_on(option.word, option.refusal.line);
  if (!options.unknown().empty()) file.local_refusal = options.unknown()[0].refusal;
  spec.batch->request = std::move(request);
}

}  // namespace drover::formats::sbatch
