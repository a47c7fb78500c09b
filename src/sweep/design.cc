#include "sweep/design.h"

#include <algorithm>

#include "model/limits.h"
#include "sweep/parameter.h"
#include "sweep/preview.h"
#include "sweep/sampling.h"
#include "sweep/template_text.h"

namespace drover::sweep {
namespace {

using enum SweepMethod;

constexpr std::int64_t runs_previewed = 10;
constexpr std::size_t bytes_previewed = 16'384;

/// Stays just over the limit on runs, however large the true product is.
std::int64_t capped_product(std::int64_t one, std::int64_t other) {
  constexpr std::int64_t cap = limits::array_length + 1;
  return std::min(std::min(one, cap) * std::min(other, cap), cap);
}

bool varies(const SweepParameter& parameter) {
  return level_count(parameter) != 1;
}

/// The last parameter changes fastest, and a table's row slowest.
std::vector<std::string> crossed_values(const SweepSpec& sweep, std::int64_t position) {
  std::vector<std::string> values(sweep.parameters.size());
  for (std::size_t i = values.size(); i-- > 0;) {
    const std::int64_t levels = std::max<std::int64_t>(level_count(sweep.parameters[i]), 1);
    values[i] = level(sweep.parameters[i], position % levels);
    position /= levels;
  }
  if (sweep.table) {
    const std::vector<std::string>& row = sweep.table->rows[static_cast<std::size_t>(position)];
    values.insert(values.begin(), row.begin(), row.end());
  }
  return values;
}

/// `factor` is the parameter's place among the `factors` that vary.
double share_for(const SweepSpec& sweep, const Stream& stream, std::int64_t position,
                 std::size_t factor, std::int64_t factors) {
  switch (method_of(sweep)) {
    case latin_hypercube: {
      const std::vector<std::int64_t>& ends = sweep.earlier_samples;
      const auto next = std::ranges::upper_bound(ends, position);
      const std::int64_t first = next == ends.begin() ? 0 : *std::prev(next);
      const std::int64_t all = std::max(sweep.samples.value_or(0), position + 1);
      const std::int64_t end = next == ends.end() ? all : std::min(*next, all);
      return stream.stratified(position, first, end - first);
    }
    case sobol: return stream.sobol(position, factor);
    case saltelli: {
      const std::int64_t slot = position % (factors + 2);
      const bool is_from_b = slot == 1 || slot == 2 + static_cast<std::int64_t>(factor);
      const std::size_t shift = is_from_b ? static_cast<std::size_t>(factors) : 0;
      return stream.sobol(position / (factors + 2), factor + shift);
    }
    default: return stream.random(position);
  }
}

}  // namespace

std::int64_t run_count(const SweepSpec& sweep) {
  if (const auto layout = saltelli_layout(sweep)) {
    return capped_product(layout->samples, layout->block());
  }
  if (is_random(sweep)) return capped_product(sweep.samples.value_or(0), 1);
  std::int64_t count = sweep.table ? std::ssize(sweep.table->rows) : 1;
  for (const SweepParameter& each : sweep.parameters) {
    count = capped_product(count, level_count(each));
  }
  return count;
}

Array array_of(const SweepSpec& sweep) {
  return Array::range(sweep.nominal ? 0 : 1, run_count(sweep), sweep.parallel);
}

bool is_random(const SweepSpec& sweep) {
  return method_of(sweep) != grid && method_of(sweep) != table;
}

Result<> add_samples(SweepSpec& sweep, std::int64_t more) {
  if (!is_random(sweep)) {
    return fail(ErrorCode::Invalid,
                formatted("a {} has no samples to add to", name_of(method_of(sweep))),
                "submit the further values as a sweep of their own");
  }
  if (more < 1) return fail(ErrorCode::Invalid, "at least one sample must be added");
  const std::int64_t before = sweep.samples.value_or(0);
  const auto layout = saltelli_layout(sweep);
  const std::int64_t most =
      (limits::array_length - (sweep.nominal ? 1 : 0)) / (layout ? layout->block() : 1) - before;
  if (more > most) {
    return fail(ErrorCode::TooLarge, formatted("a sweep has at most {} runs", limits::array_length),
                formatted("add at most {}, or submit a copy with another seed", most));
  }
  if (method_of(sweep) == latin_hypercube) {
    // A copy with fewer samples may still have the original's later ones.
    std::erase_if(sweep.earlier_samples, [&](std::int64_t end) { return end >= before; });
    sweep.earlier_samples.push_back(before);
  }
  sweep.samples = before + more;
  return {};
}

std::vector<std::string> parameter_names(const SweepSpec& sweep) {
  std::vector<std::string> names;
  if (sweep.table) names = sweep.table->columns;
  names.reserve(names.size() + sweep.parameters.size());
  for (const SweepParameter& parameter : sweep.parameters) names.push_back(parameter.name);
  return names;
}

std::vector<std::string> values_of(const SweepSpec& sweep, std::int64_t run) {
  if (run > 0 && !is_random(sweep)) return crossed_values(sweep, run - 1);
  std::vector<std::string> values;
  values.reserve(sweep.parameters.size());
  const std::int64_t factors = std::ranges::count_if(sweep.parameters, varies);
  std::size_t factor = 0;
  for (const SweepParameter& parameter : sweep.parameters) {
    if (run == 0) {
      values.push_back(nominal_value(parameter));
    } else if (varies(parameter)) {
      const Stream stream(sweep.seed.value_or(0), parameter.name);
      values.push_back(drawn_value(parameter, share_for(sweep, stream, run - 1, factor, factors)));
      ++factor;
    } else {
      values.push_back(level(parameter, 0));
    }
  }
  return values;
}

Environment variables_of(const SweepSpec& sweep, std::int64_t run) {
  const std::vector<std::string> names = parameter_names(sweep);
  std::vector<std::string> values = values_of(sweep, run);
  Environment variables;
  for (std::size_t i = 0; i < values.size(); ++i) variables[names[i]] = std::move(values[i]);
  return variables;
}

std::vector<RenderedFile> files_of(const SweepSpec& sweep, std::int64_t run) {
  if (sweep.templates.empty()) return {};
  const Environment values = variables_of(sweep, run);
  std::vector<RenderedFile> files;
  files.reserve(sweep.templates.size());
  for (const SweepTemplate& each : sweep.templates) {
    files.push_back(
        {rendered_path(each), each.content ? render(*each.content, values) : "", each.executable});
  }
  return files;
}

std::optional<SaltelliLayout> saltelli_layout(const SweepSpec& sweep) {
  if (method_of(sweep) != saltelli) return std::nullopt;
  SaltelliLayout layout{sweep.samples.value_or(0)};
  for (std::size_t i = 0; i < sweep.parameters.size(); ++i) {
    if (varies(sweep.parameters[i])) layout.factors.push_back(i);
  }
  return layout;
}

SweepPreview preview_of(const SweepSpec& sweep, bool seed_given) {
  const Array runs = array_of(sweep);
  SweepPreview preview{.method = method_of(sweep),
                       .runs = runs.size(),
                       .seed = is_random(sweep) ? sweep.seed : std::nullopt,
                       .seed_given = seed_given && is_random(sweep),
                       .parameters = parameter_names(sweep)};
  if (is_random(sweep) && !sweep.seed) return preview;
  for (std::int64_t position = 0; position < std::min(runs.size(), runs_previewed); ++position) {
    const std::int64_t index = runs.index_at(position);
    preview.samples.push_back({index, variables_of(sweep, index)});
  }
  for (const RenderedFile& file : files_of(sweep, 1)) {
    const bool is_long = file.content.size() > bytes_previewed;
    preview.files.push_back({file.path, file.content.substr(0, bytes_previewed), is_long});
  }
  return preview;
}

}  // namespace drover::sweep
