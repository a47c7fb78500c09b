# A connection gets a free port in the pod, and a URL of its own at the server.
name: site
type: workspace
command: exec python3 -m http.server --bind 127.0.0.1 "$DROVER_PORT_FILES"
connections:
  - {name: files}
