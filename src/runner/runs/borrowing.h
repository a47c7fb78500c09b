#pragma once

// How a run sees the files that all runs share: as links, which it must not write through.

#include <string>
#include <vector>

#include "runner/runs/runs.h"

namespace drover::runner::runs {

/// Gives the run's directory a link to each shared file whose name is free there. A small folder is
/// made anew around its links, and a small file that the run is likely to write is copied.
Result<> borrow(const protocol::Launch& launch);

/// What `borrow` made and the run has left as it was, by whole paths.
struct Loans {
  std::vector<std::string> files;
  std::vector<std::string> folders;  ///< The innermost first.
};

/// Also finds the shared files that have changed while the run used them.
Loans review_loans(const protocol::Launch& launch, Findings& findings);

/// Removes them, but for folders that hold something else.
void give_back(const Loans& loans);

}  // namespace drover::runner::runs
