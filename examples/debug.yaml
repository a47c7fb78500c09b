# If it fails, it keeps its resources for ten minutes, and `drover shell debug` gets you in.
name: debug
debugOnFailure: 10m
command: cat settings.ini
