#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process. It sets the machine up, then runs scripts for the host.
#
# A request on the second serial port is a script in base64, on one line. The reply is three lines:
# the exit status, then the output and the errors in base64.
set -eu

/bin/busybox --install -s /bin
export PATH=/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t cgroup2 -o nsdelegate cgroup2 /sys/fs/cgroup
mount -t devtmpfs devtmpfs /dev
mount -t tmpfs tmpfs /tmp
ip link set lo up

exec 3<>/dev/ttyS1
stty raw -echo 115200 <&3
echo ready >&3

# Not in this process: it adopts orphans, and the signal of one's end makes `read` lose its line.
while read -r request <&3; do
  status=0
  sh -ec "$(echo "$request" | base64 -d)" </dev/null >/run/output 2>/run/errors 3>&- || status=$?
  printf '%s\n' "$status" "$(base64 -w 0 /run/output)" "$(base64 -w 0 /run/errors)" >&3
done &
wait $!
