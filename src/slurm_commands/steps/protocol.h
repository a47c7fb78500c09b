#pragma once

// The frames between srun and its two kinds of process in a job's pods, on their standard streams.
// The keeper writes a step into the job's books; a supervisor runs one node's tasks.

#include "base/exec_stream.h"
#include "model/step.h"
#include "slurm_commands/steps/layout.h"

namespace drover::slurm_commands::steps {

/// The first argument that turns srun into one of them, or into an allocation's command.
inline constexpr const char* keeper_mode = "--internal-keeper";
inline constexpr const char* supervisor_mode = "--internal-supervisor";
inline constexpr const char* holder_mode = "--internal-holder";

int run_keeper();
int run_supervisor();
int run_holder();

/// How much may wait for a slow reader before its writer has to wait too.
inline constexpr std::size_t most_waiting = 256U << 10U;

namespace frame {

// From either.
inline constexpr char refusal = 'R';   ///< An ErrorDetail.
inline constexpr char stopping = 'X';  ///< Its pod is being stopped.

// To the keeper, which answers each.
inline constexpr char tether = 't';       ///< The allocation lasts while this keeper does.
inline constexpr char verdict = 'v';      ///< The allocation ends with this wait status.
inline constexpr char book = 'b';         ///< A Booking.
inline constexpr char finish = 'f';       ///< The Standing of the step that it booked.
inline constexpr char signal_step = 'p';  ///< A StepSignal.

// From the keeper.
inline constexpr char greeting = 'H';  ///< The job's variables; its first frame.
inline constexpr char done = 'D';
inline constexpr char busy = 'B';   ///< The grant will come later.
inline constexpr char grant = 'G';  ///< A Grant.
inline constexpr char order = 'S';  ///< The number from somebody's StepSignal.

// To a supervisor.
inline constexpr char launch = 'l';     ///< A Launch; the first frame.
inline constexpr char input = 'i';      ///< Empty at the end. Each waits for an `input_taken`.
inline constexpr char resize = 'z';     ///< A TerminalSize.
inline constexpr char signal = 's';     ///< Its number.
inline constexpr char terminate = 'q';  ///< TERM, unless the tasks have had it.

// From a supervisor.
inline constexpr char output = 'O';
inline constexpr char error_output = 'E';
inline constexpr char input_taken = 'I';  ///< Whether any task wants more.
inline constexpr char ending = 'N';       ///< An Ending.

// Each a PmixMessage, in either direction.
inline constexpr char fence = '1';
inline constexpr char fetch = '2';
inline constexpr char answer = '3';
inline constexpr char abort = '4';

}  // namespace frame

struct Booking {
  std::string name;
  StepRequest request;
};
DROVER_RECORD(Booking, (), name, request)

struct Grant {
  std::int64_t step = 0;
  Layout layout;
};
DROVER_RECORD(Grant, (), step, layout)

struct StepSignal {
  std::int64_t step = 0;
  int number = 0;
};
DROVER_RECORD(StepSignal, (), step, number)

/// Each stream is the path of a file that the supervisor opens, or empty to pass through srun.
struct TaskPlan {
  int rank = 0;
  std::vector<std::string> arguments;
  Environment variables;
  std::optional<std::vector<int>> gpus;  ///< Positions among the pod's; by default all.
  std::string input;
  std::string output;
  std::string error;
};
DROVER_RECORD(TaskPlan, (), rank, arguments, variables, gpus, input, output, error)

BOOST_DEFINE_ENUM_CLASS(Mpi, none, pmix, pmix_if_present)

struct Launch {
  std::string step;  ///< Such as "12.0".
  Layout layout;
  int node = 0;  ///< Its position in the layout.
  std::vector<TaskPlan> tasks;
  Environment variables;
  bool inherits_variables = false;  ///< From the pod, beneath `variables`.
  std::string directory;            ///< Empty for the pod's.
  int umask = 022;
  std::vector<std::int64_t> soft_limits;  ///< Empty for the pod's.
  int label_width = 0;
  bool unbuffered = false;
  bool append = false;
  std::optional<exec_stream::TerminalSize> terminal;  ///< For task 0.
  Mpi mpi = Mpi::none;
};
DROVER_RECORD(Launch, (), step, layout, node, tasks, variables, inherits_variables, directory,
              umask, soft_limits, label_width, unbuffered, append, terminal, mpi)

/// Tasks that have ended alike.
struct Ending {
  std::vector<int> ranks;
  int wait_status = 0;
  bool deserted = false;  ///< They had joined the MPI world, and did not take leave of it.
};
DROVER_RECORD(Ending, (), ranks, wait_status, deserted)

struct PmixMessage {
  std::int64_t ticket = 0;  ///< Chosen by the node that asks, and repeated in the answer.
  int node = 0;             ///< That node.
  std::vector<int> ranks;   ///< Of a fence, none for all; else the one that it is about.
  int status = 0;
  std::string data;
};
DROVER_RECORD(PmixMessage, (), ticket, node, ranks, status, data)

}  // namespace drover::slurm_commands::steps
