#!/bin/sh
# Runs scripts for the host.
#
# A request on the second serial port is a script in base64, on one line. The reply is three lines:
# the exit status, then the output and the errors in base64.
set -eu

exec 3<>/dev/ttyS1
stty raw -echo 115200 <&3
echo ready >&3

while read -r request <&3; do
  status=0
  sh -ec "$(echo "$request" | base64 -d)" </dev/null >/run/output 2>/run/errors 3>&- || status=$?
  printf '%s\n' "$status" "$(base64 -w 0 /run/output)" "$(base64 -w 0 /run/errors)" >&3
done
