# An entry for `drover software add`. A real one would give each version its image.
name: greeter
title: Greeter
description: Says hello.
command: echo "$GREETING, $WHO"
env: {WHO: world}
versions:
  - {name: english, env: {GREETING: Hello}}
  - {name: french, env: {GREETING: Bonjour}}
