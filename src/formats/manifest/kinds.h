#pragma once

// A reader for each kind of workload. Each takes what it reads out of the document, whose metadata
// has been read but for the labels and annotations that are left in it.

#include "formats/manifest/roles.h"
#include "model/spec.h"

namespace drover::formats::manifest {

Result<> read_bare_pod(Reading& reading, Value& document);
Result<> read_job(Reading& reading, Value& document);
Result<> read_deployment(Reading& reading, Value& document);
Result<> read_job_set(Reading& reading, Value& document);

Result<> read_pytorch_job(Reading& reading, Value& document);
Result<> read_tensorflow_job(Reading& reading, Value& document);
Result<> read_mpi_job(Reading& reading, Value& document);
Result<> read_xgboost_job(Reading& reading, Value& document);
Result<> read_jax_job(Reading& reading, Value& document);

Result<> read_runai_training(Reading& reading, Value& document);
Result<> read_runai_interactive(Reading& reading, Value& document);
Result<> read_runai_distributed(Reading& reading, Value& document);
Result<> read_runai_inference(Reading& reading, Value& document);

// What several kinds share.

void set_type(Reading& reading, const Value& at, WorkloadType type);
Result<Value> take_spec(Value& document);
void set_retries(Reading& reading, const Number& backoff_limit);

/// `completions` runs, of which `parallelism` at once. Says whether that makes an array.
Result<bool> set_runs(Reading& reading, const Number& completions, const Number& parallelism);

/// What the Job controller tells a pod whose index is `index`.
void add_completion_index(PodFacts& facts, const std::string& index);

/// `activeDeadlineSeconds` and `ttlSecondsAfterFinished`. The retries and runs must be set.
Result<> read_deadlines(Reading& reading, Value& map);

/// A Kubeflow job's spec. Run:ai's DistributedWorkload is read by making one.
Result<> read_training_spec(Reading& reading, Value spec, Framework framework);

/// The key of that spec's roles, such as "pytorchReplicaSpecs".
std::string_view roles_key_of(Framework framework);

}  // namespace drover::formats::manifest
