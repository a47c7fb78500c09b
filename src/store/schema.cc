#include "store/schema.h"

#include <array>

namespace drover::store {
namespace {

// Times are milliseconds since 1970 in UTC; CPUs and GPUs are thousandths; memory is bytes;
// money is millionths.
constexpr const char* first_schema = R"(
CREATE TABLE counters (
  next_id INTEGER NOT NULL,
  commits INTEGER NOT NULL,
  -- 1 if workloads may have gone further than this database says, as after a restore.
  behind INTEGER NOT NULL
) STRICT;
INSERT INTO counters VALUES (1, 0, 0);

CREATE TABLE workloads (
  id INTEGER PRIMARY KEY,
  uuid TEXT NOT NULL,
  name TEXT NOT NULL,
  type TEXT NOT NULL,
  project TEXT NOT NULL,
  user TEXT NOT NULL,
  uid INTEGER NOT NULL,
  queue TEXT NOT NULL,
  priority INTEGER NOT NULL,
  preemptible INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  revision INTEGER NOT NULL,
  gpus INTEGER NOT NULL,
  cpus INTEGER NOT NULL,
  memory INTEGER NOT NULL,
  "exclusive" INTEGER NOT NULL,
  singleton INTEGER NOT NULL,
  pools TEXT NOT NULL,
  policy TEXT NOT NULL,
  pool_patience INTEGER,
  runs_once INTEGER NOT NULL,
  retries INTEGER NOT NULL,
  time_limit INTEGER,
  "begin" INTEGER,
  array TEXT,
  added_ids TEXT NOT NULL,
  sweep TEXT,
  category TEXT NOT NULL,
  slice TEXT NOT NULL,
  licenses TEXT NOT NULL,
  "groups" TEXT NOT NULL,
  depends_on_any INTEGER NOT NULL,
  outlasts_nodes INTEGER NOT NULL,
  handover TEXT NOT NULL,
  external INTEGER NOT NULL,

  phase TEXT NOT NULL,
  reason TEXT,
  message TEXT NOT NULL,
  exit_code INTEGER,
  signal INTEGER,
  attempt INTEGER NOT NULL,
  started_at INTEGER,
  finished_at INTEGER,
  since INTEGER NOT NULL,
  run_time INTEGER NOT NULL,
  pending_time INTEGER NOT NULL,
  cost INTEGER NOT NULL,
  pool TEXT,
  passed_pools TEXT NOT NULL,
  runs TEXT NOT NULL,
  untouched TEXT NOT NULL,
  waits TEXT NOT NULL,
  setbacks TEXT NOT NULL,
  event_count INTEGER NOT NULL,
  deleted_at INTEGER,
  idle_gpus INTEGER,
  serving TEXT,
  sweep_state TEXT,

  logs_expired_at INTEGER
) STRICT;
CREATE INDEX workloads_by_phase ON workloads (phase, deleted_at);
CREATE INDEX workloads_by_name ON workloads (name);
CREATE INDEX workloads_with_added_ids ON workloads (id) WHERE added_ids != '[]';

-- One row for each revision.
CREATE TABLE specs (
  workload INTEGER NOT NULL,
  revision INTEGER NOT NULL,
  environment TEXT,
  json TEXT NOT NULL,
  PRIMARY KEY (workload, revision)
) STRICT, WITHOUT ROWID;
CREATE INDEX specs_by_environment ON specs (environment) WHERE environment IS NOT NULL;

-- What lists need of each workload's latest spec.
CREATE TABLE outlines (
  workload INTEGER PRIMARY KEY,
  search_text TEXT NOT NULL,
  labels TEXT,
  images TEXT,
  data_sources TEXT,
  connections TEXT,
  pods INTEGER NOT NULL,
  gpu_memory INTEGER
) STRICT;

-- Captured environments, each stored once under a keyed hash.
CREATE TABLE environments (hash TEXT PRIMARY KEY, sealed TEXT NOT NULL) STRICT;

-- Of user and project, one is empty.
CREATE TABLE secrets (
  user TEXT NOT NULL,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  updated_at INTEGER NOT NULL,
  updated_by TEXT NOT NULL,
  sealed TEXT NOT NULL,
  PRIMARY KEY (user, project, name)
) STRICT;

-- Of project and department, one is empty.
CREATE TABLE data_sources (
  project TEXT NOT NULL,
  department TEXT NOT NULL,
  name TEXT NOT NULL,
  updated_at INTEGER NOT NULL,
  updated_by TEXT NOT NULL,
  definition TEXT NOT NULL,
  PRIMARY KEY (project, department, name)
) STRICT;

-- The entries of the catalogue that administrators added.
CREATE TABLE software (name TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;

-- The sets of hardware figures that administrators imported.
CREATE TABLE hardware (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL,
  summary TEXT NOT NULL,
  json TEXT NOT NULL
) STRICT;

-- Of user and project, one is empty.
CREATE TABLE templates (
  user TEXT NOT NULL,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  json TEXT NOT NULL,
  PRIMARY KEY (user, project, name)
) STRICT;

-- Shows which key sealed what is here.
CREATE TABLE vault (id INTEGER PRIMARY KEY CHECK (id = 1), proof TEXT NOT NULL) STRICT;

CREATE TABLE inputs (
  input TEXT NOT NULL,
  workload INTEGER NOT NULL,
  PRIMARY KEY (input, workload)
) STRICT, WITHOUT ROWID;
CREATE INDEX inputs_by_workload ON inputs (workload);

-- Workloads whose working directory is inside the one that Drover made for another.
CREATE TABLE guests (
  host_uuid TEXT NOT NULL,
  workload INTEGER NOT NULL,
  PRIMARY KEY (host_uuid, workload)
) STRICT, WITHOUT ROWID;
CREATE INDEX guests_by_workload ON guests (workload);

-- One row for each attempt of each run.
CREATE TABLE runs (
  workload INTEGER NOT NULL,
  position INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  superseded INTEGER NOT NULL,
  phase TEXT NOT NULL,
  reason TEXT,
  message TEXT NOT NULL,
  exit_code INTEGER,
  signal INTEGER,
  started_at INTEGER,
  finished_at INTEGER,
  since INTEGER NOT NULL,
  run_time INTEGER NOT NULL,
  pending_time INTEGER NOT NULL,
  cost INTEGER NOT NULL,
  failures INTEGER NOT NULL,
  not_before INTEGER,
  pods TEXT NOT NULL,
  revision INTEGER NOT NULL,
  handle TEXT NOT NULL,
  engine_id TEXT NOT NULL,
  terms TEXT,
  checkpoint_at INTEGER,
  restarts INTEGER NOT NULL,
  expected_start INTEGER,
  held TEXT,
  results TEXT NOT NULL,
  PRIMARY KEY (workload, position, attempt)
) STRICT, WITHOUT ROWID;

CREATE TABLE events (
  workload INTEGER NOT NULL,
  position INTEGER NOT NULL,  -- -1 for the workload as a whole
  id INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  type TEXT NOT NULL,
  phase TEXT,
  reason TEXT NOT NULL,
  message TEXT NOT NULL,
  attempt INTEGER NOT NULL,
  PRIMARY KEY (workload, position, id)
) STRICT, WITHOUT ROWID;

-- Each has its plan. What became of its points is read from their workloads.
CREATE TABLE profiles (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL,
  user TEXT NOT NULL,
  project TEXT NOT NULL,
  json TEXT NOT NULL
) STRICT;
CREATE INDEX profiles_by_project ON profiles (project);
CREATE TABLE profile_runs (
  workload INTEGER PRIMARY KEY,
  profile INTEGER NOT NULL,
  point INTEGER NOT NULL,
  replaced_by INTEGER
) STRICT;
CREATE INDEX profile_runs_by_profile ON profile_runs (profile);

-- Requests that carried an Idempotency-Key.
CREATE TABLE receipts (
  user TEXT NOT NULL,
  "key" TEXT NOT NULL,
  fingerprint TEXT NOT NULL,
  workload INTEGER NOT NULL,
  position INTEGER,
  created_at INTEGER NOT NULL,
  PRIMARY KEY (user, "key")
) STRICT, WITHOUT ROWID;

-- Departments, projects, the types' defaults and drained nodes. No row means the defaults.
CREATE TABLE organization (id INTEGER PRIMARY KEY CHECK (id = 1), json TEXT NOT NULL) STRICT;

-- What the scheduler has learnt of each user in each project.
CREATE TABLE habits (
  project TEXT NOT NULL,
  user TEXT NOT NULL,
  recent_use TEXT NOT NULL,
  "at" INTEGER NOT NULL,
  run_times TEXT NOT NULL,
  PRIMARY KEY (project, user)
) STRICT, WITHOUT ROWID;

-- It outlasts the workloads and projects that it names.
CREATE TABLE ledger (
  id INTEGER PRIMARY KEY,
  "at" INTEGER NOT NULL,
  kind TEXT NOT NULL,
  "from" TEXT NOT NULL,
  "to" TEXT NOT NULL,
  amount INTEGER NOT NULL CHECK (amount > 0),
  project TEXT NOT NULL,
  user TEXT,
  author TEXT,
  note TEXT NOT NULL,
  workload INTEGER,
  "index" INTEGER,
  attempt INTEGER,
  pool TEXT,
  until INTEGER,
  rate INTEGER
) STRICT;
CREATE INDEX ledger_by_project ON ledger (project, "at");
CREATE INDEX ledger_by_workload ON ledger (workload) WHERE workload IS NOT NULL;
CREATE TRIGGER ledger_is_never_changed BEFORE UPDATE ON ledger
  BEGIN SELECT RAISE(ABORT, 'the ledger only grows'); END;
CREATE TRIGGER ledger_is_never_cut BEFORE DELETE ON ledger
  BEGIN SELECT RAISE(ABORT, 'the ledger only grows'); END;

-- Sums of the ledger, so that a start-up need not read it all.
CREATE TABLE balances (account TEXT PRIMARY KEY, amount INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE TRIGGER ledger_moves_balances AFTER INSERT ON ledger BEGIN
  INSERT INTO balances VALUES (new."from", -new.amount), (new."to", new.amount)
    ON CONFLICT DO UPDATE SET amount = amount + excluded.amount;
END;

CREATE TABLE usage (
  month TEXT NOT NULL,
  project TEXT NOT NULL,
  user TEXT NOT NULL,
  pool TEXT NOT NULL,
  attempts INTEGER NOT NULL,
  gpu_hours REAL NOT NULL,
  cpu_hours REAL NOT NULL,
  memory_hours REAL NOT NULL,
  cost INTEGER NOT NULL,
  PRIMARY KEY (month, project, user, pool)
) STRICT, WITHOUT ROWID;

CREATE TABLE users (
  name TEXT PRIMARY KEY,
  email TEXT,
  administrator INTEGER NOT NULL,
  unix_account TEXT,
  uid INTEGER,
  state TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  password_hash TEXT NOT NULL,
  totp_seed TEXT NOT NULL,
  has_totp INTEGER NOT NULL,
  totp_step INTEGER NOT NULL,
  recovery_hashes TEXT NOT NULL,
  oidc TEXT,
  group_grants TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- API tokens, sessions, and the secrets of one-time links.
CREATE TABLE tokens (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  hash TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  user TEXT NOT NULL,
  kind TEXT NOT NULL,
  read_only INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER
) STRICT;

-- It outlasts all that it names. It has no index, which every submission would pay for.
CREATE TABLE audit (
  id INTEGER PRIMARY KEY,
  "at" INTEGER NOT NULL,
  user TEXT,
  known_by TEXT NOT NULL,
  token INTEGER,
  source TEXT NOT NULL,
  "action" TEXT NOT NULL,
  object TEXT NOT NULL,
  project TEXT,
  summary TEXT NOT NULL,
  outcome TEXT NOT NULL,
  error TEXT
) STRICT;
CREATE TRIGGER audit_is_never_changed BEFORE UPDATE ON audit
  BEGIN SELECT RAISE(ABORT, 'the audit log only grows'); END;
CREATE TRIGGER audit_is_never_cut BEFORE DELETE ON audit
  BEGIN SELECT RAISE(ABORT, 'the audit log only grows'); END;

-- The gateway's ports. A row outlasts its workload, as what a browser keeps of that origin does.
CREATE TABLE origin_ports (
  port INTEGER PRIMARY KEY,
  workload INTEGER NOT NULL,
  connection TEXT NOT NULL,
  user TEXT NOT NULL,
  changed_at INTEGER NOT NULL
) STRICT;

-- Those that are yet to be delivered.
CREATE TABLE notices (
  id INTEGER PRIMARY KEY,
  address TEXT,  -- null for the webhook
  json TEXT NOT NULL
) STRICT;
)";

constexpr std::array all_migrations{first_schema};

}  // namespace

std::span<const char* const> migrations() {
  return all_migrations;
}

Result<std::size_t> format_of(Database& database, std::span<const char* const> steps) {
  const std::int64_t found = TRY(database.integer("PRAGMA user_version")).value_or(0);
  if (found > std::ssize(steps) || found < 0) {
    return fail(ErrorCode::Unsupported,
                formatted("the database has format {}, from a newer version of Drover; this one "
                          "knows formats up to {}",
                          found, steps.size()),
                "run the newer version, or restore a backup that this version made");
  }
  return static_cast<std::size_t>(found);
}

Result<> migrate(Database& database, std::span<const char* const> steps) {
  for (std::size_t version = TRY(format_of(database, steps)); version < steps.size(); ++version) {
    TRY(database.transaction([&]() -> Result<> {
      TRY(database.run_script(steps[version]));
      return database.run_script(formatted("PRAGMA user_version = {}", version + 1).c_str());
    }));
  }
  return {};
}

}  // namespace drover::store
