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
