#include "slurm_commands/sbatch_parts.h"

namespace drover::slurm_commands {

std::string sbatch_usage() {
  return "Usage: sbatch [OPTION...] [SCRIPT [ARGUMENT...]]\n"
         "       sbatch [OPTION...] --wrap=COMMAND\n";
}

std::string sbatch_help() {
  return sbatch_usage() + R"(
Queues a job script, which comes from standard input if none is named. Flags win over SBATCH_*
variables, and those over the script's #SBATCH lines.

The job:
  -J, --job-name=NAME         By default the script's name
  -p, --partition=QUEUE       The queue to wait in
  -A, --account=PROJECT       The project that it belongs to
  -t, --time=LIMIT            Minutes, H:M:S or D-H
      --signal=[B:]SIG[@SECS] Sent before the limit to its steps, or with B: to the script
  -a, --array=INDEXES         Such as 1-100%10, for ten at once
      --requeue, --no-requeue Whether it is queued again after preemption or a node's failure
      --comment=TEXT
      --mail-type=KINDS, --mail-user=ADDRESS

Its size:
  -N, --nodes=N
  -n, --ntasks=N, --ntasks-per-node=N, --ntasks-per-gpu=N
  -c, --cpus-per-task=N, --cpus-per-gpu=N, --mincpus=N
  -G, --gpus=N, --gpus-per-node=N, --gpus-per-task=N, --gres=gpu:N
      --mem=SIZE, --mem-per-cpu=SIZE, --mem-per-gpu=SIZE
  -L, --licenses=NAME[:N]
  -O, --overcommit            Count the CPUs of one task only
      --exclusive             Take the whole machine
  -w, --nodelist=NODES
  -x, --exclude=NODES

When it starts:
  -b, --begin=TIME            Such as now+1hour, 16:00 or tomorrow
  -d, --dependency=LIST       after:ID[+MINUTES], afterok:ID, afternotok:ID, afterany:ID,
                              aftercorr:ID or singleton; joined by , for all or ? for any
  -H, --hold                  Until scontrol release

Its files and variables:
  -D, --chdir=DIRECTORY
  -o, --output=PATTERN        By default slurm-%j.out
  -e, --error=PATTERN         By default with the output
  -i, --input=PATTERN
      --open-mode=MODE        append or truncate
      --export=LIST           ALL, NONE, NAME and NAME=VALUE
      --export-file=FILE      The whole environment, as env -0 prints it
      --ignore-pbs            Skip #PBS and #BSUB lines

This command:
      --wrap=COMMAND          Run this with sh, in place of a script
  -W, --wait                  Exit when the job does, with its status
      --test-only             Submit nothing; say when it would start
      --parsable              Print only the id
  -Q, --quiet                 Do not print the id
  -v, --verbose               List the options in force
  -h, --help, --usage
  -V, --version

Slurm's other options are passed on to a Slurm pool, as are those of the site's plugins. Elsewhere
each of Slurm's is accepted with a warning that it has no effect.
)";
}

}  // namespace drover::slurm_commands
