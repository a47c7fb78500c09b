# JupyterLab in this directory. It is stopped after two idle hours, and can be resumed.
name: notebook
software: jupyterlab
idleTimeout: 2h
