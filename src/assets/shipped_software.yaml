# The entries that Drover ships. Each is what `drover software add` takes.

- name: ngc-catalog
  title: NVIDIA NGC Catalog
  description: >-
    A batch job on the host whose command pulls and runs containers with `docker`, which is logged
    in to NGC and has the workload's GPUs. Without a command it tries an image.
  docker: true
  command: |
    set -e
    docker pull nvcr.io/nvidia/pytorch:25.12-py3
    docker run --rm ${CUDA_VISIBLE_DEVICES:+--gpus all} -v "$PWD:/work" -w /work \
      nvcr.io/nvidia/pytorch:25.12-py3 \
      python -c 'import torch; print("PyTorch", torch.__version__, "GPUs:", torch.cuda.device_count())'
  credentials: &ngc
    - variable: NGC_CLI_API_KEY
      secret: ngc-api-key
      title: NGC API key
      description: Generate one in your NGC account.
      registry: nvcr.io
      username: $oauthtoken
    - variable: NGC_ORG_ID
      secret: ngc-org
      title: NGC org code
      description: The `ngc` command needs it; pulling an image does not.
      optional: true

- name: ngc-interactive
  title: NVIDIA NGC Catalog, interactive
  description: >-
    A workspace on the host, for `drover shell`. Its `docker` is logged in to NGC and has the
    workload's GPUs.
  type: workspace
  docker: true
  command: &wait |
    echo "Ready. Enter it with: drover shell $DROVER_ID"
    exec sleep 2147483647
  credentials: *ngc

- name: ngc-pytorch
  title: NVIDIA NGC PyTorch
  description: Runs your command in NVIDIA's PyTorch image.
  command: python -c 'import torch; print("PyTorch", torch.__version__, "GPUs:", torch.cuda.device_count())'
  versions:
    - {name: "25.12", image: "nvcr.io/nvidia/pytorch:25.12-py3"}
    - {name: "25.02", image: "nvcr.io/nvidia/pytorch:25.02-py3"}
    - {name: "24.01", image: "nvcr.io/nvidia/pytorch:24.01-py3"}
  credentials: *ngc

- name: ngc-tensorflow
  title: NVIDIA NGC TensorFlow
  description: Runs your command in NVIDIA's TensorFlow image.
  command: python -c 'import tensorflow; print("TensorFlow", tensorflow.__version__)'
  versions:
    - {name: 25.02-tf2, image: "nvcr.io/nvidia/tensorflow:25.02-tf2-py3"}
    - {name: 25.01-tf2, image: "nvcr.io/nvidia/tensorflow:25.01-tf2-py3"}
    - {name: 22.06-tf1, image: "nvcr.io/nvidia/tensorflow:22.06-tf1-py3"}
  credentials: *ngc

- name: ngc-modulus
  title: NVIDIA Modulus
  description: Runs your command in NVIDIA's image for physics-informed learning. It needs no key.
  command: python -c 'import modulus; print("Modulus", modulus.__version__)'
  versions:
    - {name: "24.12", image: "nvcr.io/nvidia/modulus/modulus:24.12"}
    - {name: "24.09", image: "nvcr.io/nvidia/modulus/modulus:24.09"}
    - {name: 22.03.1, image: "nvcr.io/nvidia/modulus/modulus:22.03.1"}

- name: ngc-cuda-quantum
  title: NVIDIA CUDA Quantum
  description: Runs your command in NVIDIA's CUDA-Q image, for simulating quantum circuits.
  command: python3 -c 'import cudaq; print(cudaq.__version__)'
  versions:
    - {name: 0.14.2, image: "nvcr.io/nvidia/quantum/cuda-quantum:cu12-0.14.2"}
    - {name: 0.11.0, image: "nvcr.io/nvidia/quantum/cuda-quantum:cu12-0.11.0"}
  credentials: *ngc

- name: shell
  title: Shell
  description: A workspace that only waits, for `drover shell`. It runs on the host, or in any image.
  type: workspace
  command: *wait

# The three tools ask for no password. Each listens only on a socket in the pod's private directory.

- name: jupyterlab
  title: JupyterLab
  description: Notebooks and terminals in the browser. It runs on the host, or in an image that has it.
  type: workspace
  connections: [{name: jupyterlab, socket: true}]
  script: |
    #!/bin/sh
    set -e
    if ! command -v jupyter-lab >/dev/null; then
      echo "JupyterLab is not on the PATH ($PATH)." >&2
      echo "Install it with 'pip install jupyterlab', or give an image that has it with --image." >&2
      exit 127
    fi
    socket=${DROVER_SOCKET_JUPYTERLAB:?the connection jupyterlab must have socket: true}
    private=${socket%/*}/jupyter
    mkdir -p "$private/labconfig"
    [ -w "$HOME" ] || export HOME="$PWD"
    # The kernels' sockets and keys.
    export JUPYTER_RUNTIME_DIR="$private"
    # The debugger would take orders from anybody, on a TCP port.
    echo '{"disabledExtensions": {"@jupyterlab/debugger-extension": true,
      "@jupyterlab/apputils-extension:announcements": true}}' >"$private/labconfig/page_config.json"
    export JUPYTER_CONFIG_PATH="$private${JUPYTER_CONFIG_PATH:+:$JUPYTER_CONFIG_PATH}"
    # It calls npm as it starts, which would look for an update of its own.
    export npm_config_update_notifier=false
    echo "Only its owner can reach JupyterLab's socket. Open it with: drover connect $DROVER_ID"
    # A socket excludes any port but the default, and a configuration file may name one.
    exec jupyter-lab --no-browser --allow-root --ServerApp.root_dir="$PWD" \
      --ServerApp.sock="$socket" --ServerApp.port=8888 --KernelManager.transport=ipc \
      --ServerApp.token= --ServerApp.password= \
      --ServerApp.allow_remote_access=True --ServerApp.trust_xheaders=True \
      --LabApp.news_url=None --LabApp.extension_manager=readonly \
      --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate "$@"

- name: vscode
  title: VS Code
  description: VS Code in the browser, by code-server. It runs on the host, or in an image that has it.
  type: workspace
  connections: [{name: vscode, socket: true}]
  env: {EXTENSIONS_GALLERY: "{}"}
  script: |
    #!/bin/sh
    set -e
    if ! command -v code-server >/dev/null; then
      echo "code-server is not on the PATH ($PATH)." >&2
      echo "Install it with 'conda install -c conda-forge code-server', or give an image that has it with --image." >&2
      exit 127
    fi
    socket=${DROVER_SOCKET_VSCODE:?the connection vscode must have socket: true}
    private=${socket%/*}/vscode
    mkdir -p "$private"
    [ -w "$HOME" ] || export HOME="$PWD"
    echo 'auth: none' >"$private/config.yaml"
    # With this, which a terminal of VS Code sets, it would only open a window there.
    unset VSCODE_IPC_HOOK_CLI
    echo "Only its owner can reach VS Code's socket. Open it with: drover connect $DROVER_ID"
    exec code-server --config "$private/config.yaml" --socket "$socket" --socket-mode 600 \
      --session-socket "$private/session.sock" --disable-telemetry --disable-update-check \
      --disable-proxy --ignore-last-opened \
      --extensions-dir "${XDG_DATA_HOME:-$HOME/.local/share}/code-server/extensions" "$@" .

- name: tensorboard
  title: TensorBoard
  description: >-
    Charts of the training logs in TENSORBOARD_LOGDIR, by default the working directory. It runs on
    the host, or in an image that has it.
  type: workspace
  connections: [{name: tensorboard, socket: true}]
  env: {TENSORBOARD_LOGDIR: .}
  script: |
    #!/bin/sh
    set -e
    : "${DROVER_SOCKET_TENSORBOARD:?the connection tensorboard must have socket: true}"
    finds='import importlib.util as u; raise SystemExit(not u.find_spec("tensorboard.program"))'
    command=$(command -v tensorboard) && read -r line <"$command" || true
    for python in "${line#??}" "${command%/*}/python3" python3 python ""; do
      if "$python" -c "$finds" 2>/dev/null; then break; fi
    done
    if [ -z "$python" ]; then
      echo "TensorBoard is not on the PATH ($PATH)." >&2
      echo "Install it with 'pip install tensorboard', or give an image that has it with --image." >&2
      exit 127
    fi
    echo "Open TensorBoard with: drover connect $DROVER_ID"
    # It has no flag for a socket. Its fast loader would serve the data on a TCP port.
    exec "$python" - --logdir "$TENSORBOARD_LOGDIR" --load_fast false "$@" <<'END'
    import sys

    sys.path = [each for each in sys.path if each]  # Not the working directory's modules.

    import logging
    import os

    from tensorboard import program
    from werkzeug import serving


    class SocketServer(program.TensorBoardServer):
        def __init__(self, wsgi_app, flags):
            self.url = "unix://" + os.environ["DROVER_SOCKET_TENSORBOARD"]
            self.server = serving.make_server(self.url, 0, wsgi_app, threaded=True)

        def serve_forever(self):
            self.server.serve_forever()

        def get_url(self):
            return self.url


    class Board(program.TensorBoard):
        def _register_info(self, server):
            """It would announce a port, in a directory that all accounts share."""


    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    board = Board(server_class=SocketServer)
    board.configure(["tensorboard", *sys.argv[1:]])
    sys.exit(board.main())
    END

# The model servers. Where they can be told to, they listen only on loopback, so that other machines
# must come through the gateway. On Kubernetes the kubelet's probes come to the pod's address.

- name: vllm
  title: vLLM
  description: >-
    Serves MODEL, a Hugging Face repository or a directory, with OpenAI's API. SERVER_FLAGS has
    further flags for `vllm serve`.
  type: inference
  resources: {gpus: 1}
  serving: &patient {rolloutTimeout: 2h}
  probes: &health
    startup: {path: /health, period: 1s, timeout: 5s, failures: 7200}
    readiness: {path: /health, period: 5s, timeout: 10s}
    liveness: {path: /health, period: 10s, timeout: 10s, failures: 12}
  versions:
    - {name: 0.26.0, image: "vllm/vllm-openai:v0.26.0"}
    - {name: 0.13.0, image: "vllm/vllm-openai:v0.13.0"}
    - {name: host}
  credentials:
    - &hugging-face
      variable: HF_TOKEN
      secret: hf-token
      title: Hugging Face token
      description: Only gated and private models need one.
      optional: true
  script: |
    #!/bin/sh
    set -ef
    if ! command -v vllm >/dev/null; then
      echo "vllm is not on the PATH ($PATH)." >&2
      echo "Install it with 'pip install vllm', or use its image with --software vllm." >&2
      exit 127
    fi
    if [ -z "$MODEL" ]; then
      echo "There is no model. Give a Hugging Face repository or a directory with -e MODEL=NAME." >&2
      exit 126
    fi
    address=127.0.0.1
    [ -z "$KUBERNETES_SERVICE_HOST" ] || address=0.0.0.0
    export VLLM_NO_USAGE_STATS="${VLLM_NO_USAGE_STATS:-1}"
    exec vllm serve "$MODEL" --host "$address" --port "$PORT" $SERVER_FLAGS "$@"

- name: nim
  title: NVIDIA NIM
  description: >-
    Serves the model of a NIM image for language models, with OpenAI's API. Give any such image with
    --image. The version model-free serves MODEL, such as hf://OWNER/NAME.
  type: inference
  resources: {gpus: 1}
  serving: {rolloutTimeout: 2h, metricsPath: /v1/metrics}
  probes:
    startup: {path: /v1/health/ready, period: 1s, timeout: 5s, failures: 7200}
    readiness: {path: /v1/health/ready, period: 5s, timeout: 10s}
    liveness: {path: /v1/health/live, period: 10s, timeout: 10s, failures: 12}
  versions:
    - {name: llama-3.1-8b-instruct, image: "nvcr.io/nim/meta/llama-3.1-8b-instruct:2.0.13"}
    - {name: model-free, image: "nvcr.io/nim/nvidia/model-free-nim:2.0.13"}
  credentials:
    - variable: NGC_API_KEY
      secret: ngc-api-key
      title: NGC API key
      description: Generate one in your NGC account. It pulls the image and the model.
      registry: nvcr.io
      username: $oauthtoken
    - *hugging-face
  script: |
    #!/bin/sh
    set -e
    export NIM_SERVER_PORT="$PORT" NIM_HTTP_API_PORT="$PORT"
    [ -z "$MODEL" ] || export NIM_MODEL_PATH="$MODEL"
    # The image's own cache would go with the container.
    if [ "${NIM_CACHE_PATH:-/opt/nim/.cache}" = /opt/nim/.cache ]; then
      export NIM_CACHE_PATH="$HOME/.cache/nim"
      mkdir -p "$NIM_CACHE_PATH"
    fi
    # On one node, each NIM's proxy would otherwise lead to whichever engine took port 8001.
    finds='import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
    if port=$(python3 -I -c "$finds"); then export NIM_BACKEND_PORT="$port"; fi
    for start in /opt/nim/start_server.sh /opt/nim/start-server.sh; do
      if [ -x "$start" ]; then exec "$start" "$@"; fi
    done
    echo "This image has no /opt/nim/start_server.sh." >&2
    echo "Give the command that starts its server on \$PORT after --." >&2
    exit 127

- name: llama.cpp
  title: llama.cpp
  description: >-
    Serves MODEL, a GGUF file or a Hugging Face repository, with OpenAI's API. SERVER_FLAGS has
    further flags for llama-server.
  type: inference
  serving: *patient
  probes: *health
  versions:
    - {name: cuda, image: "ghcr.io/ggml-org/llama.cpp:server-cuda-b10644"}
    - {name: cpu, image: "ghcr.io/ggml-org/llama.cpp:server-b10438"}
    - {name: host}
  credentials: [*hugging-face]
  script: |
    #!/bin/sh
    set -ef
    # The images keep it, and its libraries, in their working directory.
    if [ -x /app/llama-server ]; then
      export PATH="$PATH:/app" LD_LIBRARY_PATH="/app${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
    fi
    if ! command -v llama-server >/dev/null; then
      echo "llama-server is not on the PATH ($PATH)." >&2
      echo "Install it with 'conda install -c conda-forge llama.cpp', or use its image with --software llama.cpp." >&2
      exit 127
    fi
    case $MODEL in
      "" | /* | .* | *.gguf) source=--model ;;
      *) [ -f "$MODEL" ] && source=--model || source=--hf-repo ;;
    esac
    if [ "$source" = --model ] && [ ! -f "$MODEL" ]; then
      echo "There is no model${MODEL:+ $MODEL}. Give a GGUF file or a Hugging Face repository with -e MODEL=NAME." >&2
      exit 126
    fi
    address=127.0.0.1
    [ -z "$KUBERNETES_SERVICE_HOST" ] || address=0.0.0.0
    exec llama-server "$source" "$MODEL" --host "$address" --port "$PORT" --metrics $SERVER_FLAGS "$@"
