# llama.cpp from your PATH. `drover software list` also has its images, vLLM and NIM.
name: chat
software: llama.cpp:host
env: {MODEL: model.gguf}
