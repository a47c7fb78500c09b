#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace drover::formats {

/// Whose directive a line is: #SBATCH, #PBS or #BSUB.
enum class Dialect { slurm, pbs, lsf };

struct Directive {
  Dialect dialect = Dialect::slurm;
  std::string_view text;  ///< What follows the marker.
  int line = 0;
};

/// The directives that count: those at the start of a line, before the first command. Adds a
/// warning for each that does not, and for what else in the script will not work here.
std::vector<Directive> find_directives(std::string_view script, std::vector<Error>& warnings);

/// Splits as sbatch does: quotes group, a backslash takes the meaning from a quote or a #, and an
/// unquoted # begins a comment.
Result<std::vector<std::string>> words_of(const Directive& directive);

}  // namespace drover::formats
