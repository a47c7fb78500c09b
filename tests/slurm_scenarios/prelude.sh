# shellcheck shell=bash
# Functions for the scenarios. Each waits for a condition, and ends the session if it never holds.

# await COMMAND...: until it succeeds.
await() {
  local deadline=$((SECONDS + patience))
  until "$@" >/dev/null 2>&1; do
    if ((SECONDS > deadline)); then
      echo "gave up waiting for: $*" >&3
      squeue --format='%i %j %T %r' >&3
      exit 1
    fi
    sleep 0.1
  done
}

# prints TEXT COMMAND...
prints() { [[ $("${@:2}") == "$1" ]]; }

# submit ARGUMENT...: leaves the job's id in $id.
submit() { id=$(sbatch --parsable "$@"); }

# finish [ID]: until that job, or every job, has left the queue.
finish() { await prints '' squeue --noheader ${1:+--jobs="$1"}; }

# batch ARGUMENT...: submits a job and waits for its end, sooner than --wait would notice it.
batch() { submit "$@" && finish "$id"; }

# reaches 'STATE REASON' [ID]
reaches() { await prints "$1" squeue --noheader --states=all --format='%T %r' --jobs="${2:-$id}"; }

# doomed [ID]: until the job's dependency is known never to be met.
doomed() { await prints DependencyNeverSatisfied squeue -h -t all -o %r -j "${1:-$id}"; }

# occupy ARGUMENT...: starts a job that runs until it is cancelled, or `release` lets it succeed.
occupy() {
  # shellcheck disable=SC2016
  submit --output=/dev/null "$@" \
    --wrap='touch .up-$SLURM_JOB_ID; until [ -e .release ]; do sleep 0.1; done' &&
    await test -e ".up-$id" && reaches 'RUNNING None'
}

release() { touch .release; }

# recorded ROWS [ID]: until sacct has that many rows for the job, and all have ended. Slurm may
# record a job's end before its start, and until then calls it "allocation".
recorded() { await has_ended_rows "$1" "${2:-$id}"; }

has_ended_rows() {
  local rows
  rows=$(sacct --noheader --parsable2 --format=JobName,State --jobs="$2")
  [[ $(grep --count . <<<"$rows") == "$1" && ! $rows =~ PENDING|RUNNING|allocation ]]
}

# held FORMAT ARGUMENT...: what squeue says of a job submitted so. The job never runs.
held() {
  submit --hold "${@:2}" && squeue --noheader --format="$1" --jobs="$id" && scancel "$id"
}

# What the scenario has written. The files that it was given are executable.
files() {
  local name
  while IFS= read -r name; do
    [[ -x $name ]] || { echo "[$name]" && cat "$name"; }
  done < <(find . -type f -not -path '*/.*' -printf '%P\n' | sort)
}

# step NUMBER COMMAND: how the tests run each command.
step() {
  eval "$2" >"$results/$1.out" 2>"$results/$1.err"
  echo $? >"$results/$1.status"
}

results=$1 patience=$2
exec 3>&2
